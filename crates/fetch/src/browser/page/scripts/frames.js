// Tells the frames that hold a page's content from adverts, trackers, captchas and widgets.

const ADVERT_NAMES = /(^|[^a-z\d])(ads?|adv|adverts?|advertis\w+|adsense|ad(slot|unit|frame|server)\w*|safeframe|sponsor\w*|banners?|tracker|pixel)([^a-z\d]|$)|广告|廣告|広告/i;
const CAPTCHA_NAMES = /captcha|turnstile|challenge-platform|cf-chl|geetest|arkose|验证码/i;
const WIDGET_NAMES = /consent|cookie|gdpr|chat|messenger|newsletter/i;
// The standard sizes of display adverts.
const ADVERT_SIZES = /^(300x(250|600|1050)|336x280|728x90|970x(90|250)|160x600|320x(50|100)|468x60|250x250)$/;

// The names of an element, and of the wrappers that hold little else. Of a URL, the query is left out.
function namesAround(element) {
  const names = ['name', 'title', 'aria-label', 'src'].map(name => (attributeOf(element, name) ?? '').split('?')[0].slice(0, 300));
  for (const wrapper of [...ancestorsOf(element)].slice(0, 4)) {
    if (isMatch(wrapper, 'body, html, main, article, form') || (wrapper !== element && squeeze(wrapper.innerText).length > 80)) break;
    names.push(attributeOf(wrapper, 'id'), attributeOf(wrapper, 'class'));
  }
  return names.join(' ');
}

function isAdvertFrame(frame) {
  const names = namesAround(frame);
  if (CAPTCHA_NAMES.test(names)) return false;
  return ADVERT_NAMES.test(names) || (!frameBodyOf(frame) && ADVERT_SIZES.test(`${frame.clientWidth}x${frame.clientHeight}`));
}

// Whether an element is a frame of another origin that probably holds some of the page's content.
function isForeignContentFrame(frame) {
  if (!/^i?frame$/.test(nameOf(frame)) || frame.contentDocument) return false;
  if (!checkVisibility(frame, { opacityProperty: true, visibilityProperty: true })) return false;
  if (frame.clientWidth < 280 || frame.clientHeight < 100 || isAdvertFrame(frame) || isInside(frame, BOILERPLATE)) return false;
  const names = namesAround(frame);
  if (CAPTCHA_NAMES.test(names) || /picture-in-picture/.test(frame.allow ?? '')) return false;
  // A frame that floats over the page is a dialog or a chat window, unless the page has nothing else.
  const floats = [...ancestorsOf(frame)].some(element => getComputedStyle(element).position === 'fixed');
  return !floats || (!WIDGET_NAMES.test(names) && textLength(frame.ownerDocument.body?.innerText ?? '') < 200);
}

// `frames.rs` asks for each of them by its index.
function listContentFrames() {
  memory.foreignFrames = [...matching('iframe, frame')].filter(isForeignContentFrame);
  return memory.foreignFrames.length;
}

const foreignFrame = index => memory.foreignFrames[index];
