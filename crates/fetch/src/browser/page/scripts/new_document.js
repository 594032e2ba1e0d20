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

// Mermaid replaces a diagram's source with a drawing, and only the source can be read.
memory.diagramSources = new WeakMap();
document.addEventListener('readystatechange', () => {
  for (const diagram of document.querySelectorAll('.mermaid:not([data-processed])')) {
    memory.diagramSources.set(diagram, diagram.textContent);
  }
}, { once: true });
