// Lets the isolated world ask whether a timer is about to fire, which only the page's own world can know.
// It is the one script that a page can notice, so the stealth tier does without it.
(() => {
  const pending = new Map();
  const now = performance.now.bind(performance);
  const after = (name, note) => {
    window[name] = new Proxy(window[name], {
      apply(original, self, given) {
        const result = Reflect.apply(original, self, given);
        note(given, result);
        return result;
      },
    });
  };
  after('setTimeout', ([, delay], id) => {
    if (delay >= 20 && delay <= 5000 && pending.size < 1000) pending.set(id, { delay, due: now() + Number(delay) });
  });
  after('clearTimeout', ([id]) => pending.delete(id));
  addEventListener('pendingtimers', question => {
    for (const [id, { delay, due }] of pending) {
      if (due < now()) pending.delete(id);
      else if (delay <= question.detail) question.preventDefault();
    }
  });
})();
