// The baseline: the least that Chromium must do to show a page's content in a fresh context. It is told which words
// end the page, so it waits for nothing else. It reads URLs on standard input, and answers each with a line of JSON.
const { spawn } = require('node:child_process');
const { createInterface } = require('node:readline');

const [lastWords, program, ...flags] = process.argv.slice(1);
const browser = spawn(program, flags, { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
const waiting = new Map();
let [nextId, unread] = [1, ''];
browser.stdio[4].setEncoding('utf8').on('data', data => {
  const messages = (unread + data).split('\0');
  unread = messages.pop();
  for (const { id, result } of messages.map(message => JSON.parse(message))) waiting.get(id)?.(result);
});
const call = (method, params, sessionId) =>
  new Promise(resolve => {
    waiting.set(nextId, resolve);
    browser.stdio[3].write(`${JSON.stringify({ id: nextId++, method, params, sessionId })}\0`);
  });

const content = `new Promise(resolve => {
  const check = () => document.body?.textContent.includes(${JSON.stringify(lastWords)}) && resolve(document.documentElement.outerHTML);
  new MutationObserver(check).observe(document, { childList: true, subtree: true });
  check();
})`;

(async () => {
  for await (const url of createInterface({ input: process.stdin })) {
    const began = performance.now();
    const { browserContextId } = await call('Target.createBrowserContext', { proxyServer: 'direct://' });
    const { targetId } = await call('Target.createTarget', { url: 'about:blank', browserContextId });
    const { sessionId } = await call('Target.attachToTarget', { targetId, flatten: true });
    const opened = performance.now();
    await call('Page.navigate', { url }, sessionId);
    const { result } = await call('Runtime.evaluate', { expression: content, awaitPromise: true }, sessionId);
    const ended = performance.now();
    await call('Target.disposeBrowserContext', { browserContextId });
    console.log(JSON.stringify({ whole: ended - began, reading: ended - opened, html: result.value }));
  }
  await call('Browser.close');
})();
