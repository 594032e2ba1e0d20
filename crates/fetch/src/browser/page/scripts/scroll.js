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

// Scrolls down by at most `screens`, and returns by how many it did.
async function scrollDown(screens, scroller = mainScroller()) {
  let moved = 0;
  for (; scroller && moved < screens; moved++) {
    const before = scroller.scrollTop;
    scrollTo(scroller, before + Math.min(scroller.clientHeight, innerHeight));
    if (scroller.scrollTop - before < 1) break;
    await nextFrame();
  }
  return moved;
}

// Returns whether any of the page was left below the point that scrolling had reached.
async function scrollBack() {
  const scroller = mainScroller();
  if (!scroller) return false;
  const hadMore = !isAtEnd(scroller);
  scrollTo(scroller, 0);
  await nextFrame();
  return hadMore;
}
