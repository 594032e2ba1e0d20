// Whether a person can see an element, by its computed style and its place on the page.
// Where that is in doubt the answer is yes, since lost text is worse than stray text.

const FAR = 5000;
const elementsIn = element => Element.prototype.querySelectorAll.call(element, '*');
const isClear = colour => /^rgba\(.*, 0\)$|\/ 0\)$/.test(colour);
const hasOwnText = element => [...childNodesOf(element)].some(node => typeOf(node) === Node.TEXT_NODE && node.data.trim());

// Whether an element is hidden together with everything in it. The result names the method: '' if it is not rendered,
// 'transparent', or 'clipped' as text for screen readers is. It is null if the element is visible.
function concealmentOf(element, style, context) {
  if (style.display === 'none' || style.contentVisibility === 'hidden') return '';
  if (style.display === 'contents') return null;
  if (Number(style.opacity) < 0.02 && !fadesIn(element, style)) return 'transparent';
  if (!isOutOfSight(element, style, context)) return null;
  // A panel that is collapsed to no height keeps its width.
  const box = boxOf(element);
  return box.height <= 1 && box.width > 1 && style.position !== 'absolute' ? '' : 'clipped';
}

function isOutOfSight(element, style, { view, inList }) {
  const isPositioned = style.position === 'absolute' || style.position === 'fixed';
  const clips = /hidden|clip/.test(style.overflowX + style.overflowY) && style.display !== 'inline';
  const isShifted = [style.left, style.top, style.marginLeft, style.marginTop].some(length => parseFloat(length) < -FAR / 5);
  if (parseFloat(style.textIndent) < -FAR / 5 + 2 && parseFloat(style.paddingLeft) < FAR / 10) return hasOwnText(element);
  if (!isPositioned && !clips && !isShifted && style.transform === 'none' && style.clipPath === 'none') return false;
  // What is inside a closed `details` has no box, and is judged with its parent.
  if (!checkVisibility(element)) return false;

  const box = boxOf(element);
  const hasNoSize = box.width <= 1 || box.height <= 1;
  const isCutAway = /^inset\((50|100)%\)$|^circle\(0(px|%)?[ )]/.test(style.clipPath) || (isPositioned && /^rect\([01]px, [01]px, [01]px, [01]px\)$/.test(style.clip));
  if (isCutAway || (hasNoSize && (clips || /^matrix\(0, 0, 0, 0/.test(style.transform)))) {
    return !isScreenReaderAlternative(element) && !hasPositionedContent(element, style, isCutAway);
  }
  const isAbove = !inList && box.bottom + view.scrollY < 0;
  const isOffPage = box.right + view.scrollX < 0 || isAbove || parseFloat(style.left) > FAR;
  // The slides of a carousel are off the page too, but a person can bring them in.
  return isOffPage && (isShifted || (isPositioned && !hasSimilarSibling(element)));
}

// Content that appears as it is scrolled to waits at opacity 0, in the flow of the page, with its animation ready.
function fadesIn(element, style) {
  if (style.animationName !== 'none' || Element.prototype.getAnimations.call(element).length > 0) return true;
  if (style.position === 'absolute' || style.position === 'fixed') return false;
  const hasTransition = /opacity|all/.test(style.transitionProperty) && parseFloat(style.transitionDuration) > 0;
  return hasTransition || style.transform !== 'none' || style.willChange.includes('opacity');
}

// A formula or a price that is drawn in pieces has its plain form beside it, for screen readers.
function isScreenReaderAlternative(element) {
  const siblings = [element.previousElementSibling, element.nextElementSibling];
  const isVisualForm = sibling => sibling?.ariaHidden === 'true' && /\d/.test(sibling.textContent) && /\d/.test(element.textContent);
  return Boolean(queryIn(element, 'math')) || (element.textContent.length < 40 && siblings.some(isVisualForm));
}

// A box with no size does not clip descendants that are positioned relative to something outside it.
function hasPositionedContent(element, style, isCutAway) {
  const escapes = style.position === 'static' ? /absolute|fixed/ : /fixed/;
  const children = childElementsOf(element);
  return !isCutAway && children.some(child => escapes.test(getComputedStyle(child).position));
}

function hasSimilarSibling(element) {
  const kind = element.classList?.[0];
  const isLike = other => kind && other?.classList?.[0] === kind && Math.abs(boxOf(other).left - boxOf(element).left) > 50;
  return isLike(element.nextElementSibling) || isLike(element.previousElementSibling);
}

// What hides an element's own text, and can be undone by a child.
function hasInvisibleText(style, background) {
  if (style.visibility !== 'visible' || parseFloat(style.fontSize) < 2) return true;
  if (style.animationName !== 'none') return false;
  if (background.paintsText || style.textShadow !== 'none' || parseFloat(style.webkitTextStrokeWidth) > 0) return false;
  return isClear(style.webkitTextFillColor) || style.webkitTextFillColor === background.colour;
}

// What is behind an element's text. Its colour is null where an image or another layer may be there.
function backgroundOf(element, style, outer) {
  const paintsText = outer.paintsText || style.backgroundClip === 'text';
  const isLayered = style.position !== 'static' || style.transform !== 'none' || /grid/.test(style.display) || style.mixBlendMode !== 'normal';
  let colour = isLayered || parseFloat(style.marginTop) < 0 ? null : outer.colour;
  if (!isClear(style.backgroundColor)) colour = style.backgroundColor.startsWith('rgb(') && !isLayered ? style.backgroundColor : null;
  return { paintsText, colour: style.backgroundImage === 'none' ? colour : null };
}

const hasVisibleDescendant = element => [...elementsIn(element)].some(inner => getComputedStyle(inner).visibility === 'visible');
