// Summarises what the page shows now. `settle.rs` uses this to decide whether to keep waiting.

const UNREAD = /^(script|style|noscript|template|svg|select|textarea)$/;
const LOADING_WORDS = /^\W*(loading|please wait|one moment|just a moment|redirecting|fetching)\b|^(正在|努力|拼命|数据|页面)?(加载|載入|跳转)|^请稍[候等后]|^読み込み中/i;
const LOADING_NAMES = /(^|[\s_-])(spinner|skeleton|shimmer|loader|loading)($|[\s_-])/i;
const MAIN = 'main, [role=main], #root, #app, #__next, #__nuxt, app-root';
// Menus and footers come with the shell, so they say nothing of whether the content has come.
const BOILERPLATE = 'nav, aside, header, footer, [role=navigation], [role=banner], [role=contentinfo], [role=complementary]';
const FILE_START = /^\s*(%PDF-|PK\x03\x04|.{1,3}PNG\s+\x1a|GIF8[79]a|.{4,12}JFIF)/s;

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

function read() {
  const seen = { text: 0, words: 0, digits: 0, loading: false, scripted: document.scripts.length > 0 };
  const boilerplate = new Set(document.querySelectorAll(BOILERPLATE));
  const stack = document.body ? [[document.body, true]] : [];
  while (stack.length) {
    const [element, isInOwn] = stack.pop();
    const isOwn = isInOwn && !boilerplate.has(element);
    if (UNREAD.test(nameOf(element))) continue;
    if (!checkVisibility(element) && getComputedStyle(element).display !== 'contents') continue;
    seen.loading ||= isOwn && isLoadingSign(element);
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
      // "Loading…" is a sign, and a heading such as "Loading the van" is not.
      seen.loading ||= isOwn && text.length < 60 && LOADING_WORDS.test(text) && (text.length < 13 || /(\.\.|…|wait\.?)$/.test(text));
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
  const places = [...document.querySelectorAll(MAIN)].filter(place => checkVisibility(place));
  const isEmpty = place => !place.innerText?.trim() && !shadowOf(place) && !queryIn(place, 'img, iframe, canvas, video');
  return places.length > 0 && places.every(isEmpty);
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

function main(longestTimer) {
  if (isMislabelled()) return { mislabelled: true };
  const seen = read();
  return {
    ...seen,
    // A long article beside an empty mount point is a page with a widget, not a shell.
    main_is_empty: seen.text < 2500 && isMainEmpty(),
    loading: seen.loading || isRefreshDue(),
    parsing: document.readyState === 'loading',
    truncated: document.readyState === 'complete' && performance.getEntriesByType('navigation')[0]?.domContentLoadedEventStart === 0,
    timers: !dispatchEvent(new CustomEvent('pendingtimers', { cancelable: true, detail: longestTimer })),
  };
}
