// A page that tries to open its site's app stops being parsed, although no app opens. This runs in the isolated world.
globalThis.navigation?.addEventListener('navigate', event => {
  if (!/^(https?|about|blob|data|javascript):/.test(event.destination.url)) event.preventDefault();
});
