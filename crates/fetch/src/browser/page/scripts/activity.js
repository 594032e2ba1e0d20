// Tells the isolated world what the page's scripts are waiting for, which only the page's own world can know.
// It is the only script that a page can notice, so the stealth tier does not use it.
(() => {
  // How long a callback that is due at once is assumed to be pending.
  const SOON = 150;
  const timeouts = new Map();
  const intervals = new Set();
  const now = performance.now.bind(performance);
  let busyUntil = 0;
  let watchesScrolling = false;

  const after = (owner, name, record) => {
    if (!owner?.[name]) return;
    owner[name] = new Proxy(owner[name], {
      apply(original, self, given) {
        const result = Reflect.apply(original, self, given);
        record(given, result);
        return result;
      },
    });
  };
  const dueSoon = () => (busyUntil = Math.max(busyUntil, now() + SOON));
  const dueAtAnyTime = () => (busyUntil = Infinity);
  const clear = ([id]) => timeouts.delete(id) || intervals.delete(id);
  const untilSettled = (_, promise) => {
    const settled = () => timeouts.delete(promise);
    if (timeouts.size < 1000) timeouts.set(promise, { delay: 0, due: now() + 5000 });
    promise.then(settled, settled);
  };

  after(window, 'setTimeout', ([, delay], id) => {
    if (!(delay >= 20)) dueSoon();
    else if (delay <= 5000 && timeouts.size < 1000) timeouts.set(id, { delay, due: now() + Number(delay) });
  });
  after(window, 'setInterval', (_, id) => intervals.size < 1000 && intervals.add(id));
  after(window, 'clearTimeout', clear);
  after(window, 'clearInterval', clear);
  after(window, 'requestAnimationFrame', dueSoon);
  after(window, 'requestIdleCallback', dueSoon);
  after(ResizeObserver.prototype, 'observe', dueSoon);
  after(IntersectionObserver.prototype, 'observe', () => {
    watchesScrolling = true;
    dueSoon();
  });
  after(EventTarget.prototype, 'addEventListener', ([type]) => {
    watchesScrolling ||= type === 'scroll' || type === 'scrollend';
  });
  // These answer from another thread or process. A call counts as a timer until its promise settles.
  for (const [owner, names] of [
    [window.SubtleCrypto, ['decrypt', 'deriveBits', 'deriveKey', 'digest', 'importKey', 'verify']],
    [window.CacheStorage, ['match', 'open']],
    [Blob, ['arrayBuffer', 'text']],
  ]) {
    for (const name of names) after(owner?.prototype, name, untilSettled);
  }
  for (const name of ['readAsArrayBuffer', 'readAsDataURL', 'readAsText']) after(FileReader.prototype, name, dueSoon);
  after(Blob.prototype, 'stream', dueSoon);
  // The promises of these two may never settle.
  after(window.LockManager?.prototype, 'request', dueSoon);
  after(HTMLImageElement.prototype, 'decode', dueSoon);
  after(IDBFactory.prototype, 'open', dueAtAnyTime);
  for (const name of ['instantiate', 'instantiateStreaming']) after(window.WebAssembly, name, dueAtAnyTime);

  const hasTimeout = longest => {
    for (const [id, { due }] of timeouts) if (due < now()) timeouts.delete(id);
    return [...timeouts.values()].some(({ delay }) => delay <= longest);
  };
  const canScroll = element => element.scrollHeight > element.clientHeight + 50;
  const hasScrollHandler = () =>
    [window, document, ...document.querySelectorAll('body, body *')].some(target => target.onscroll && (!target.tagName || canScroll(target)));

  // A question is an event, and cancelling it answers yes.
  addEventListener('pageactivity', question => {
    const { detail } = question;
    const isYes =
      detail === 'scrolling' ? watchesScrolling || intervals.size > 0 || hasScrollHandler()
      : detail === 'callbacks' ? intervals.size > 0 || now() < busyUntil
      : hasTimeout(detail);
    if (isYes) question.preventDefault();
  });
})();
