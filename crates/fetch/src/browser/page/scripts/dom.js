// Shared by every script that runs in the isolated world.

// What the scripts remember between calls. The key is a symbol because any element's id becomes a global name.
const memory = (globalThis[Symbol.for('memory')] ??= {});

// A form's controls shadow its properties by name, as <input name="childNodes"> does, in every world.
const getter = (type, name) => {
  const { get } = Object.getOwnPropertyDescriptor(type.prototype, name);
  return node => get.call(node);
};
const method = (type, name) => (node, ...rest) => type.prototype[name].apply(node, rest);
const typeOf = getter(Node, 'nodeType');
const childNodesOf = getter(Node, 'childNodes');
const nameOf = getter(Element, 'localName');
const openShadowOf = getter(Element, 'shadowRoot');
const parentNodeOf = getter(Node, 'parentNode');
const textOf = getter(Node, 'textContent');
const isMatch = method(Element, 'matches');
const attributeOf = method(Element, 'getAttribute');
const boxOf = method(Element, 'getBoundingClientRect');
const queryIn = method(Element, 'querySelector');
const checkVisibility = method(Element, 'checkVisibility');

// Menus and footers, which are the same on every page of a site.
const BOILERPLATE = 'nav, aside, header, footer, [role=navigation], [role=banner], [role=contentinfo], [role=complementary]';

// `shadow_roots.rs` fills in `closedRoots`.
const shadowOf = element => openShadowOf(element) ?? memory.closedRoots?.get(element) ?? null;
const childElementsOf = element => [...childNodesOf(element)].filter(node => typeOf(node) === Node.ELEMENT_NODE);
const isDisplayed = element => checkVisibility(element, { visibilityProperty: true });
const squeeze = text => String(text ?? '').replace(/[\s\u200b]+/g, ' ').trim();

// An element and its ancestors in its own document, across shadow roots.
function* ancestorsOf(element) {
  for (let node = element; node; node = typeOf(node) === Node.DOCUMENT_FRAGMENT_NODE ? node.host : parentNodeOf(node)) {
    if (typeOf(node) === Node.ELEMENT_NODE) yield node;
  }
}
const isInside = (element, selector) => [...ancestorsOf(element)].some(ancestor => isMatch(ancestor, selector));

// Timers are numbered in sequence across all worlds. `probe.js` needs to know how many of them were ours.
function startTimer(callback, milliseconds) {
  memory.ownTimers = (memory.ownTimers ?? 0) + 1;
  return setTimeout(callback, milliseconds);
}

// Scroll handlers and intersection observers have run once a frame has been drawn.
const nextFrame = () =>
  new Promise(done => {
    requestAnimationFrame(() => startTimer(done));
    startTimer(done, 250);
  });

// The body of a same-origin frame.
const frameBodyOf = element => (/^i?frame$/.test(nameOf(element)) && element.contentDocument?.body) || null;

// An element's children as they are drawn: its shadow root's, or what a slot was given.
function renderedChildren(element) {
  const assigned = nameOf(element) === 'slot' ? element.assignedNodes?.() : null;
  if (assigned?.length) return assigned;
  return shadowOf(element)?.childNodes ?? childNodesOf(element);
}

// The elements that match in the document, its shadow roots and its same-origin frames.
function* matching(selector) {
  const roots = [document];
  for (const root of roots) {
    yield* root.querySelectorAll(selector);
    for (const element of root.querySelectorAll('*')) {
      const inner = shadowOf(element) ?? frameBodyOf(element)?.ownerDocument;
      if (inner) roots.push(inner);
    }
  }
}

// The length of a text without spaces. A Chinese or Japanese character counts as three letters.
const textLength = text => text.replace(/\s+/g, '').length + 2 * (text.match(/[\u2e80-\ud7af]/g)?.length ?? 0);

const hasMatch = selector => matching(selector).next().done === false;
