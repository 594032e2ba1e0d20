// Finds virtual lists, which render only the rows in view and reserve empty space for the others.

const MAX_RENDERED_ROWS = 600;
const MAX_LIST_TRIALS = 4;

// The rows' container → { scroller, gathered rows }. `expand.js` does the gathering.
const virtualLists = (memory.virtualLists ??= new Map());
const ordinaryLists = (memory.ordinaryLists ??= new WeakSet());

// A list's children from top to bottom, whatever their order in the tree. Some lists park the elements that they are not
// using above the list, or make them invisible, with their old text still in them.
function childrenInView(container) {
  const { top } = boxOf(container);
  const children = childElementsOf(container).map(element => ({ element, box: boxOf(element), text: textOf(element) }));
  const inUse = children.filter(({ element, box }) => box.height > 0 && box.bottom > top && isDisplayed(element));
  return inUse.sort((a, b) => a.box.top - b.box.top || a.box.left - b.box.left);
}

const rowsOf = container => childrenInView(container).filter(row => row.text.trim());

// Scripts compute the space for the missing rows, so it is always in a `style` attribute.
function isSizedByScript(element) {
  const { height, minHeight, paddingTop, paddingBottom } = element.style ?? {};
  return [height, minHeight, paddingTop, paddingBottom].some(length => length?.endsWith('px') && parseFloat(length) >= 100);
}

const isSpacer = element => !textOf(element).trim() && [element, element.firstElementChild].some(sized => sized && isSizedByScript(sized));

// The elements around and beside the rows that reserve space.
function spaceHoldersOf(container) {
  const wrappers = [...ancestorsOf(container)].slice(0, 4).filter(wrapper => !isMatch(wrapper, 'body, html'));
  const ends = wrappers.flatMap(wrapper => [wrapper.firstElementChild, wrapper.lastElementChild]);
  const hasSize = element => isSizedByScript(element) || (element.firstElementChild && isSizedByScript(element.firstElementChild));
  return [...wrappers.filter(isSizedByScript), ...ends.filter(end => end && hasSize(end) && isSpacer(end))];
}

// Whether space is reserved for rows above and below the rendered ones.
function missingRows(container) {
  const holders = spaceHoldersOf(container);
  const rows = holders.length ? rowsOf(container) : [];
  if (rows.length < 2) return { above: false, below: false };
  const [first, last] = [rows[0].box, rows.at(-1).box];
  const scroller = scrollerOf(container);
  // A pane of a fixed size is not reserved space, however few rows it has.
  const boxes = holders.filter(holder => holder !== scroller && !holder.contains(scroller)).map(boxOf);
  const slack = Math.min(first.height, last.height) * 0.9;
  return {
    above: scroller.scrollTop > 0 && boxes.some(box => box.top < first.top - slack * 2),
    below: !isAtEnd(scroller) && boxes.some(box => box.bottom > last.bottom + slack),
  };
}

function scrollerOf(container) {
  const scrolls = element => element.scrollHeight > element.clientHeight + 20 && /auto|scroll|hidden/.test(getComputedStyle(element).overflowY);
  // The body's `overflow` applies to the window, unless the root has one too.
  const isWindow = element => isMatch(element, 'html') || (isMatch(element, 'body') && getComputedStyle(parentNodeOf(element)).overflowY === 'visible');
  const pane = [...ancestorsOf(container)].find(element => !isWindow(element) && scrolls(element));
  return pane ?? container.ownerDocument.scrollingElement;
}

// Where a scroller's visible area and its content begin, in the coordinates of element boxes.
const viewTopOf = scroller => (scroller === scroller.ownerDocument.scrollingElement ? 0 : boxOf(scroller).top);
const contentTopOf = scroller => viewTopOf(scroller) - scroller.scrollTop;

// Scrolls the last rendered row to the top, so that the next rows are rendered and none is skipped.
async function scrollToLastRow(container, scroller) {
  const last = rowsOf(container).at(-1);
  const distance = last ? last.box.top - viewTopOf(scroller) : 0;
  const before = scroller.scrollTop;
  if (distance >= 1) scrollTo(scroller, before + distance);
  await nextFrame();
  return scroller.scrollTop > before;
}

// Empty space alone proves nothing. A list is virtual if scrolling makes it render rows further down.
async function rendersOnScroll(container, scroller) {
  const reach = () => (rowsOf(container).at(-1)?.box.bottom ?? -Infinity) - contentTopOf(scroller);
  const [start, before] = [scroller.scrollTop, reach()];
  const hasGrown = () => reach() > before + 10;
  await scrollToLastRow(container, scroller);
  for (const began = performance.now(); !hasGrown() && performance.now() - began < 400; ) await nextFrame();
  const isVirtual = hasGrown();
  scrollTo(scroller, start);
  for (const began = performance.now(); performance.now() - began < 400; ) {
    await nextFrame();
    if (!isVirtual || (rowsOf(container)[0]?.box.top ?? Infinity) <= Math.max(viewTopOf(scroller), boxOf(container).top) + 60) break;
  }
  return isVirtual;
}

// Returns how many new lists it found.
async function findVirtualLists() {
  const known = virtualLists.size;
  let trials = 0;
  for (const container of [...matching(':has(> :nth-child(3))')]) {
    if (virtualLists.has(container) || ordinaryLists.has(container) || container.childElementCount > MAX_RENDERED_ROWS) continue;
    if (!missingRows(container).below || isInside(container, BOILERPLATE)) continue;
    const rows = rowsOf(container);
    if (rows.at(-1).box.top < rows[0].box.bottom - 1) continue;
    if (++trials > MAX_LIST_TRIALS) break;
    const scroller = scrollerOf(container);
    if (await rendersOnScroll(container, scroller)) virtualLists.set(container, { scroller, gathered: null });
    else ordinaryLists.add(container);
  }
  return virtualLists.size - known;
}

// A wide grid may also render only the columns in view.
function hasUnreadColumns(grid) {
  const rendered = new Set([...grid.querySelectorAll('[aria-colindex]')].map(cell => attributeOf(cell, 'aria-colindex')));
  const scrollsSideways = () => [...grid.querySelectorAll('div')].slice(0, 100).some(pane => pane.scrollWidth > pane.clientWidth * 1.2 && /auto|scroll/.test(getComputedStyle(pane).overflowX));
  return rendered.size > 0 && rendered.size < Number(attributeOf(grid, 'aria-colcount')) && !queryIn(grid, '[aria-colspan], [colspan]') && scrollsSideways();
}

function hasUnreadRows() {
  const hasMissingRows = ([container, { gathered }]) => {
    if (!container.isConnected) return Boolean(gathered);
    const { above, below } = missingRows(container);
    return gathered ? !gathered.isComplete : above || below;
  };
  return [...virtualLists].some(hasMissingRows) || [...document.querySelectorAll('[aria-colcount]')].some(hasUnreadColumns);
}
