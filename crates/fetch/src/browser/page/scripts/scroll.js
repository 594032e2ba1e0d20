// Scrolls a page, so that content that loads when it comes into view does load.

const hasRoomToScroll = element => element.scrollHeight > element.clientHeight + 50;
const isAtEnd = scroller => scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 2;
const isScrollingPane = element => hasRoomToScroll(element) && /auto|scroll/.test(getComputedStyle(element).overflowY);
const scrollTo = (scroller, top) => scroller.scrollTo({ top, behavior: 'instant' });

// Many apps fill the window and scroll a pane inside it.
function mainScroller() {
  const page = document.scrollingElement;
  if (page && hasRoomToScroll(page)) return page;
  const middle = document.elementFromPoint(innerWidth * 0.6, innerHeight / 2);
  return (middle && [...ancestorsOf(middle)].find(isScrollingPane)) ?? null;
}

// The panes in the content that scroll by themselves.
function scrollingPanes() {
  const isPane = element => element.clientHeight >= 100 && isScrollingPane(element) && !isInside(element, `${BOILERPLATE}, textarea, select, pre`);
  return [...matching('body, body *, :host *')].filter(isPane);
}

// Scrolls down by at most `screens`, and returns by how many it did.
async function scrollDown(screens, scroller) {
  let moved = 0;
  for (; scroller && moved < screens; moved++) {
    const before = scroller.scrollTop;
    scrollTo(scroller, before + Math.min(scroller.clientHeight, innerHeight));
    if (scroller.scrollTop - before < 1) break;
    await nextFrame();
  }
  return moved;
}

// The action `scroll`. It moves the page, or else the first pane that can still move.
async function scrollOneScreen() {
  for (const scroller of [mainScroller(), ...scrollingPanes()]) if (await scrollDown(1, scroller)) return true;
  return false;
}

// Scrolls the page by at most `screens`, and its other panes to their ends. Returns how many screens that used.
// Virtual lists stay at their tops, since scrolling them would only swap one set of rows for another.
async function scrollForLazyContent(screens) {
  const heights = (memory.heightsBeforeScrolling ??= new Map());
  const virtual = [...(memory.virtualLists?.values() ?? [])].map(list => list.scroller);
  const main = mainScroller();
  const panes = scrollingPanes().filter(pane => pane !== main && !virtual.includes(pane) && !isAtEnd(pane)).slice(0, 5);
  for (const pane of panes) {
    if (!heights.has(pane)) heights.set(pane, pane.scrollHeight);
    scrollTo(pane, pane.scrollHeight);
  }
  const moved = virtual.includes(main) ? 0 : await scrollDown(screens, main);
  if (!panes.length) return moved;
  await nextFrame();
  // A pane counts for several screens, so that one without an end does not hold up the page.
  return moved || Math.min(screens, 4);
}

// Scrolls back to the top. Says whether some of the page was left unseen, and whether a pane was still growing.
async function scrollBack() {
  const main = mainScroller();
  const panes = [...(memory.heightsBeforeScrolling ?? [])];
  const result = {
    page_has_more: Boolean(main) && !isAtEnd(main),
    pane_is_growing: panes.some(([pane, height]) => pane.scrollHeight > height + 20 && !isAtEnd(pane)),
  };
  for (const scroller of [main, ...panes.map(([pane]) => pane)]) if (scroller) scrollTo(scroller, 0);
  await nextFrame();
  return result;
}
