// Runs in the isolated world of every new document, before the page's own scripts.

// This is the `memory` of `dom.js`.
const memory = (globalThis[Symbol.for('memory')] ??= {});

// A page that tries to open its site's app stops being parsed, although no app opens.
globalThis.navigation?.addEventListener('navigate', event => {
  const scheme = event.destination.url.split(':', 1)[0];
  if (/^(https?|about|blob|data|javascript)$/.test(scheme)) return;
  event.preventDefault();
  memory.appScheme = scheme.slice(0, 40);
});

// Mermaid replaces a diagram's source with a drawing, and only the source can be read. MkDocs Material takes the text
// of annotations out of the page until a reader opens one.
memory.diagramSources = new WeakMap();
memory.annotations = new WeakMap();
document.addEventListener('readystatechange', () => {
  for (const diagram of document.querySelectorAll('.mermaid:not([data-processed])')) {
    memory.diagramSources.set(diagram, diagram.textContent);
  }
  for (const list of document.querySelectorAll('.md-typeset :is(.highlight, .annotate, p:empty) + ol:not([hidden])')) {
    memory.annotations.set(list, [...list.children].map(item => item.textContent));
  }
}, { once: true });
