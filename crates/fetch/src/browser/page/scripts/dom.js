// Shared by every script that runs in the isolated world.

// A form's controls shadow its properties by name, as <input name="childNodes"> does, in every world.
const getter = (type, name) => {
  const { get } = Object.getOwnPropertyDescriptor(type.prototype, name);
  return node => get.call(node);
};
const method = (type, name) => (node, ...rest) => type.prototype[name].apply(node, rest);
const typeOf = getter(Node, 'nodeType');
const childNodesOf = getter(Node, 'childNodes');
const nameOf = getter(Element, 'localName');
const shadowOf = getter(Element, 'shadowRoot');
const attributeOf = method(Element, 'getAttribute');
const boxOf = method(Element, 'getBoundingClientRect');
const queryIn = method(Element, 'querySelector');
const checkVisibility = method(Element, 'checkVisibility');

// The body of a same-origin frame.
const frameBodyOf = element => (/^i?frame$/.test(nameOf(element)) && element.contentDocument?.body) || null;

// An element's children as they are drawn: its shadow root's, or what a slot was given.
function renderedChildren(element) {
  const assigned = nameOf(element) === 'slot' ? element.assignedNodes?.() : null;
  if (assigned?.length) return assigned;
  return shadowOf(element)?.childNodes ?? childNodesOf(element);
}

// The elements that match in the document, its open shadow roots and its same-origin frames.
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
