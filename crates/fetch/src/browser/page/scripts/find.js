// The first element that matches and that a person can see.
function findVisible(selector) {
  for (const element of matching(selector)) {
    if (!checkVisibility(element, { opacityProperty: true, visibilityProperty: true })) continue;
    // An element whose children all float has no height of its own.
    const boxes = [element, ...Element.prototype.querySelectorAll.call(element, '*')].slice(0, 50).map(boxOf);
    if (boxes.some(box => box.width > 0 && box.height > 0 && box.right + scrollX > 0 && box.bottom + scrollY > 0)) {
      return element;
    }
  }
  return null;
}
