// Scrolls down by at most `screens`, and says by how many it did. Zero screens means back to the top.

// Many apps fill the window and scroll a pane inside it.
function scroller() {
  const hasMore = element => element.scrollHeight > element.clientHeight + 50;
  const page = document.scrollingElement;
  if (page && hasMore(page)) return page;
  let element = document.elementFromPoint(innerWidth * 0.6, innerHeight / 2);
  for (let depth = 0; element && depth < 200; depth++, element = element.parentElement) {
    if (hasMore(element) && /auto|scroll/.test(getComputedStyle(element).overflowY)) return element;
  }
  return null;
}

// Observers of what is in view are told just after a frame has been drawn.
const nextFrame = () =>
  new Promise(done => {
    requestAnimationFrame(() => setTimeout(done));
    setTimeout(done, 250);
  });

async function main(screens) {
  const pane = scroller();
  if (!pane) return 0;
  if (screens === 0) {
    pane.scrollTo({ top: 0, behavior: 'instant' });
    await nextFrame();
  }
  let moved = 0;
  for (; moved < screens; moved++) {
    const before = pane.scrollTop;
    pane.scrollBy({ top: Math.min(pane.clientHeight, innerHeight), behavior: 'instant' });
    if (pane.scrollTop - before < 1) break;
    await nextFrame();
  }
  return moved;
}
