// The `data-hermes-*` attributes, which tell the converter what only computed style shows.

const MAX_GENERATED_TEXT = 32;

const marker = (name, value) => ` data-hermes-${name}${value ? `="${escapeValue(value)}"` : ''}`;

// The text that `::before` or `::after` draws. A space stands for the margin that separates it from the element's text.
function generatedText(element, side) {
  const style = getComputedStyle(element, `::${side}`);
  const counter = /counter\([^,)]+, ((?:lower|upper)-(?:alpha|latin|roman))\)/.exec(style.content);
  if (counter && style.display !== 'none') return `counter(${counter[1]})`;
  const quoted = /^"((?:[^"\\]|\\.)+)"(?: \/ .*)?$/s.exec(style.content);
  if (!quoted || style.display === 'none' || style.visibility !== 'visible' || style.opacity === '0' || parseFloat(style.fontSize) < 2 || isClear(style.color)) return '';
  const text = quoted[1].replace(/\\([\da-f]{1,6}) ?|\\(.)/gs, (_, code, plain) => plain ?? String.fromCodePoint(parseInt(code, 16)));
  if (!text.trim() || text.length > MAX_GENERATED_TEXT) return '';
  const gaps = side === 'before' ? [style.marginRight, style.paddingRight] : [style.marginLeft, style.paddingLeft];
  const space = style.position === 'absolute' || gaps.some(gap => parseFloat(gap) >= 3) ? ' ' : '';
  return side === 'before' ? text + space : space + text;
}

// Computing the style of a pseudo-element is slow, so it is done only where a sign, a unit or a tick is likely.
function generatedMarkers(element, name) {
  if (!/^(li|td|dd)$/.test(name) && (element.childElementCount > 3 || textOf(element).trim().length > 40)) return '';
  const texts = ['before', 'after'].map(side => [side, generatedText(element, side)]);
  return texts.filter(([, text]) => text).map(([side, text]) => marker(side, text)).join('');
}

// The declarations that change how text reads, where they differ from the parent's or from the default.
function styleMarker(name, style, context) {
  const declarations = [];
  const { whiteSpace } = style;
  const keepsLines = /^(pre|break-spaces)/.test(whiteSpace);
  if (keepsLines !== context.keepsLines) declarations.push(`white-space:${keepsLines ? whiteSpace : 'normal'}`);
  if (keepsLines && !context.keepsLines && style.fontFamily.includes('monospace')) declarations.push('font-family:monospace');
  if (/^(super|sub)$/.test(style.verticalAlign) && name !== 'sup' && name !== 'sub') declarations.push(`vertical-align:${style.verticalAlign}`);
  if (name === 'ol' && /^(lower|upper)-(alpha|latin|roman)$/.test(style.listStyleType)) declarations.push(`list-style-type:${style.listStyleType}`);
  return { keepsLines, declared: declarations.length ? marker('style', declarations.join(';')) : '' };
}

// Frameworks write no space between elements, and leave it to the style sheet to set them apart.
function needsSpaceBefore(element, style) {
  const before = element.previousSibling;
  if (!before || typeOf(before) !== Node.ELEMENT_NODE || style.whiteSpace === 'pre') return false;
  const [left, right] = [boxOf(before), boxOf(element)];
  return left.width > 0 && (right.left - left.right >= 3 || (style.display !== 'inline' && right.top >= left.bottom - 1));
}

// Returns the marker attributes for an element's tag, and the context of its children.
function appearanceOf(element, name, context) {
  const inner = { ...context, depth: context.depth + 1, foreign: context.foreign || name === 'svg' || name === 'math' };
  const isHtml = namespaceOf(element) === 'http://www.w3.org/1999/xhtml';
  if (!isHtml && name !== 'svg' && name !== 'math') return { markers: '', inner };
  const style = getComputedStyle(element);
  inner.background = backgroundOf(style, context.background);
  if (NEVER_DRAWN.test(name)) return { markers: context.depth === 0 ? marker('charset', document.characterSet) : '', inner };

  // Inside a hidden element, boxes mean nothing. Only `display` still says what would show if it were opened.
  let concealment = context.hidden ? (style.display === 'none' ? '' : null) : concealmentOf(element, style, context);
  if (concealment === null && !context.hidden) {
    if (!context.cloaked && style.visibility !== 'visible' && !hasVisibleDescendant(element)) concealment = 'transparent';
    else if ((name === 'iframe' && isAdvertFrame(element)) || memory.expansion?.spent.has(element)) concealment = '';
  }
  inner.hidden ||= concealment !== null;
  inner.invisibleText = !inner.hidden && !context.cloaked && hasOwnText(element) && hasInvisibleText(style, inner.background);
  const { keepsLines, declared } = styleMarker(name, style, context);
  inner.keepsLines = keepsLines;
  const markers = [
    concealment === null ? '' : marker('hidden', concealment),
    style.textDecorationLine.includes('line-through') ? marker('struck') : '',
    declared,
    inner.hidden || !context.hasPseudoElements || VOID.test(name) ? '' : generatedMarkers(element, name),
  ];
  const gap = !inner.hidden && !/^(tr|td|th|li)$/.test(name) && needsSpaceBefore(element, style) ? ' ' : '';
  return { markers: markers.join(''), inner, gap, isShown: !inner.hidden };
}
