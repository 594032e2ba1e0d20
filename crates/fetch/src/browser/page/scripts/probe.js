// Summarises what the page shows now. `settle.rs` uses this to decide whether to keep waiting.

const UNREAD = /^(script|style|noscript|template|svg|select|textarea)$/;
const LOADING_WORDS = /^\W*(loading|please wait|one moment|just a moment|redirecting|fetching)\b|^(正在|努力|拼命|数据|页面)?(加载|載入|跳转)|^请稍[候等后]|^読み込み中/i;
const LOADING_SUFFIX = /(\bloading|加载中|載入中)\s*(\.\.\.|…)$/i;
const LOADING_NAMES = /(^|[\s_-])(spinner|skeleton|shimmer|loader|loading)($|[\s_-])/i;
const MAIN = 'main, [role=main], #root, #app, #__next, #__nuxt, app-root';
const FILE_START = /^\s*(%PDF-|PK\x03\x04|.{1,3}PNG\s+\x1a|GIF8[79]a|.{4,12}JFIF)/s;

// "Loading…" is a sign, and a heading such as "Loading the van" is not.
const saysLoading = text =>
  LOADING_SUFFIX.test(text) || (LOADING_WORDS.test(text) && (text.length < 13 || /(\.\.|…|wait\.?)$/.test(text)));

function isLoadingSign(element) {
  const role = attributeOf(element, 'role');
  const isBusy = attributeOf(element, 'aria-busy') === 'true';
  const isEndless = role === 'progressbar' && attributeOf(element, 'aria-valuenow') === null;
  if (!isBusy && !isEndless && !LOADING_NAMES.test(attributeOf(element, 'class') ?? '')) return false;
  // Wrappers of lazy images and of finished content carry such names too.
  if (nameOf(element) === 'img' || (!isBusy && (queryIn(element, 'img') || element.textContent.length > 80))) return false;
  const { width, height } = boxOf(element);
  return width > 4 && height > 4 && checkVisibility(element, { opacityProperty: true, visibilityProperty: true });
}

// Menus and footers come with an app's shell, so their text does not show that the content has arrived.
function measureText() {
  const seen = { text: 0, words: 0, digits: 0, loading: false, scripted: document.scripts.length > 0, frames: false };
  const boilerplate = new Set(document.querySelectorAll(BOILERPLATE));
  const stack = document.body ? [[document.body, true]] : [];
  while (stack.length) {
    const [element, isInOwn] = stack.pop();
    const isOwn = isInOwn && !boilerplate.has(element);
    if (UNREAD.test(nameOf(element))) continue;
    if (!checkVisibility(element) && getComputedStyle(element).display !== 'contents') continue;
    seen.loading ||= isOwn && isLoadingSign(element);
    seen.frames ||= /^i?frame$/.test(nameOf(element));
    const framed = frameBodyOf(element);
    if (framed) {
      stack.push([framed, isOwn]);
      seen.scripted = true;
    }
    for (const node of renderedChildren(element)) {
      if (typeOf(node) === Node.ELEMENT_NODE) stack.push([node, isOwn]);
      const text = typeOf(node) === Node.TEXT_NODE ? node.data.trim() : '';
      if (!text) continue;
      if (isOwn) seen.text += textLength(text);
      seen.loading ||= isOwn && text.length < 60 && saysLoading(text);
      for (let index = 0; index < text.length; index++) {
        const code = text.charCodeAt(index);
        if (code >= 48 && code <= 57) seen.digits = (Math.imul(seen.digits, 31) + code) >>> 0;
        else seen.words = (Math.imul(seen.words, 31) + code) >>> 0;
      }
    }
  }
  return seen;
}

function isMainEmpty() {
  const containers = [...document.querySelectorAll(MAIN)].filter(container => checkVisibility(container));
  const hasShadowRoot = container => [container, ...container.querySelectorAll('*')].some(shadowOf);
  const isEmpty = container => !container.innerText?.trim() && !hasShadowRoot(container) && !queryIn(container, 'img, iframe, canvas, video');
  return containers.length > 0 && containers.every(isEmpty);
}

function isRefreshDue() {
  const content = document.querySelector('meta[http-equiv=refresh i]')?.content ?? '';
  return parseFloat(content) <= 5 && /[;,]\s*\S/.test(content);
}

function isMislabelled() {
  if (document.doctype || !document.body) return false;
  const first = document.body.firstChild;
  return /^(rss|feed|rdf:rdf)$/.test(document.body.firstElementChild?.localName) || FILE_START.test(first?.data?.slice(0, 40) ?? '');
}

const askPage = question => !dispatchEvent(new CustomEvent('pageactivity', { cancelable: true, detail: question }));

// Resolves to true once the page has no task left to run, or to false if it stays busy.
const drainTasks = () =>
  new Promise(done => {
    scheduler.postTask(() => done(true), { priority: 'background' });
    startTimer(() => done(false), 50);
  });

// What the page's scripts are waiting for. Without `activity.js`, all that shows is whether they ever set a timer.
function activity({ longestTimer, stealth }) {
  if (stealth) return { hidden_timers: startTimer(() => {}) > memory.ownTimers, callbacks: true, watches_scrolling: true };
  return {
    timers: askPage(longestTimer),
    callbacks: askPage('callbacks') || document.getAnimations().length > 0,
    watches_scrolling: askPage('scrolling'),
  };
}

async function probe(options) {
  if (isMislabelled()) return { mislabelled: true };
  const isDrained = await drainTasks();
  const seen = measureText();
  return {
    ...seen,
    // A long article beside an empty mount point is a page with a widget, not a shell.
    main_is_empty: seen.text < 2500 && isMainEmpty(),
    loading: seen.loading || isRefreshDue(),
    parsing: document.readyState === 'loading',
    truncated: document.readyState === 'complete' && performance.getEntriesByType('navigation')[0]?.domContentLoadedEventStart === 0,
    busy: !isDrained || document.readyState !== 'complete',
    ...activity(options),
  };
}
