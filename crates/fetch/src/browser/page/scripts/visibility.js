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
  if (parseFloat(style.textIndent) < -FAR / 5 + 2 && parseFloat(style.paddingLeft) < FAR / 10) return hasOwnText(element);
  // Reading computed style is slow, so the usual case ends here.
  const { position } = style;
  const isPositioned = position === 'absolute' || position === 'fixed';
  const box = boxOf(element);
  if (!isPositioned && box.width > 1 && box.height > 1 && box.right >= 0 && box.bottom >= 0 && style.clipPath === 'none') return false;
  const clips = /hidden|clip/.test(style.overflow) && style.display !== 'inline';
  const isShifted = [style.left, style.top, style.marginLeft, style.marginTop].some(length => parseFloat(length) < -FAR / 5);
  if (!isPositioned && !clips && !isShifted && style.transform === 'none' && style.clipPath === 'none') return false;
  // What is inside a closed `details` has no box, and is as visible as its parent.
  if (!checkVisibility(element)) return false;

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

// Whether an element's own text is invisible. A child can still make its text visible.
function hasInvisibleText(style, background) {
  if (style.visibility !== 'visible' || parseFloat(style.fontSize) < 2) return true;
  const colour = style.webkitTextFillColor;
  if (!isClear(colour) && !background.mayBe(colour)) return false;
  const { paintsText, colour: behind } = background.resolve();
  if (style.animationName !== 'none' || paintsText || style.textShadow !== 'none' || parseFloat(style.webkitTextStrokeWidth) > 0) return false;
  return isClear(colour) || colour === behind;
}

// What is behind an element's text. `resolve` is slow, and is needed only for text in the nearest background colour.
// Its colour is null where an image or another layer may be there.
function backgroundOf(style, outer) {
  const own = style.backgroundColor;
  let resolved;
  const resolve = () => {
    const { paintsText, colour: outerColour } = outer.resolve();
    const isLayered = style.position !== 'static' || style.transform !== 'none' || /grid/.test(style.display) || style.mixBlendMode !== 'normal';
    let colour = isLayered || parseFloat(style.marginTop) < 0 ? null : outerColour;
    if (!isClear(own)) colour = own.startsWith('rgb(') && !isLayered ? own : null;
    return { paintsText: paintsText || style.backgroundClip === 'text', colour: style.backgroundImage === 'none' ? colour : null };
  };
  return { mayBe: isClear(own) ? outer.mayBe : colour => colour === own, resolve: () => (resolved ??= resolve()) };
}

// `canvas` is null if it is not known.
const canvasBackground = canvas => ({ mayBe: colour => colour === canvas, resolve: () => ({ paintsText: false, colour: canvas }) });

const hasVisibleDescendant = element => [...elementsIn(element)].some(inner => getComputedStyle(inner).visibility === 'visible');
