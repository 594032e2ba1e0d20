// Runs in the isolated world of every new document, before the page's own scripts.

// A page that tries to open its site's app stops being parsed, although no app opens.
globalThis.navigation?.addEventListener('navigate', event => {
  const scheme = event.destination.url.split(':', 1)[0];
  if (/^(https?|about|blob|data|javascript)$/.test(scheme)) return;
  event.preventDefault();
  globalThis.appScheme = scheme.slice(0, 40);
});

// Mermaid replaces a diagram's source with a drawing, and only the source can be read.
globalThis.diagramSources = new WeakMap();
document.addEventListener('readystatechange', () => {
  for (const diagram of document.querySelectorAll('.mermaid:not([data-processed])')) {
    diagramSources.set(diagram, diagram.textContent);
  }
}, { once: true });
