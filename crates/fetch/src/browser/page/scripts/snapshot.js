// Writes the page as HTML that parses back to what is drawn. Gives no HTML once it is longer than `limit`.

const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
const LEFT_OUT = /^(style|noscript|template|noembed|noframes)$/;
const NEVER_DRAWN = /^(html|head|body|frameset|title|meta|link|base|script|source|track|option|optgroup|area|br|wbr)$/;
const PLAIN_NAME = /^[a-zA-Z][\w:.-]*$/;
// Elements that the parser would read differently from how they stand in the tree.
const RENAMED = { xmp: 'pre', plaintext: 'pre', listing: 'pre', frameset: 'body', frame: 'iframe' };
const ENDS_A_PARAGRAPH = 'address,article,aside,blockquote,details,div,dl,fieldset,figure,footer,form,h1,h2,h3,h4,h5,h6,header,hr,li,main,nav,ol,p,pre,section,table,ul,iframe';
const HIDDEN = ' data-hermes-hidden';
const MAX_CODE = 16384;

const attributesOf = getter(Element, 'attributes');
const namespaceOf = getter(Element, 'namespaceURI');
const ESCAPES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const escapeText = text => text.replace(/[&<>]/g, mark => ESCAPES[mark]);
const escapeValue = text => text.replace(/[&<>"]/g, mark => ESCAPES[mark]);

function attributes(element, context, isShown) {
  let written = '';
  for (let { name, value } of attributesOf(element)) {
    if (!PLAIN_NAME.test(name) || /^data-hermes-|^srcdoc$/i.test(name) || (isShown && name === 'hidden')) continue;
    if (value.length > 256 && value.startsWith('data:')) value = value.slice(0, 256);
    // A frame's addresses are relative to the frame, which the reader of the snapshot no longer sees.
    if (context.base && /^(href|src|data-src|poster)$/.test(name)) value = URL.parse(value, context.base)?.href ?? value;
    if (context.base && name === 'srcset') continue;
    written += ` ${name}="${escapeValue(value)}"`;
  }
  return written;
}

// Data and formulas are kept whole. Of code, only enough for the signatures of challenges.
function scriptText(script, context) {
  const isData = /ld\+json|^math\//i.test(attributeOf(script, 'type') ?? '');
  const text = isData ? script.textContent : script.textContent.slice(0, MAX_CODE);
  // Inside SVG and MathML, the parser reads a script's text as markup.
  return context.foreign ? escapeText(text) : text.replace(/<(?=\/?script|!--)/gi, '\\u003c');
}

function tagFor(element, name, context) {
  if (!PLAIN_NAME.test(name)) return 'span';
  if (context.depth > 1 && /^(html|head|body|frameset)$/.test(name)) return 'div';
  // Scripts can put a block inside a paragraph. Parsed again, it would fall out of it, and out of its hiding.
  if (name === 'p' && queryIn(element, ENDS_A_PARAGRAPH)) return 'div';
  return Object.hasOwn(RENAMED, name) ? RENAMED[name] : name;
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
  inner.background = backgroundOf(element, style, context.background);
  if (NEVER_DRAWN.test(name)) return { markers: '', inner };

  // Inside what is hidden, boxes mean nothing. Only `display` still says what would show if it were opened.
  const isInvisible = () => !context.cloaked && style.visibility !== 'visible' && !hasVisibleDescendant(element);
  const isHidden = context.hidden ? style.display === 'none' : isConcealed(element, style, context.view) || isInvisible();
  inner.hidden ||= isHidden;
  inner.invisibleText = !inner.hidden && !context.cloaked && hasInvisibleText(style, inner.background);
  const struck = style.textDecorationLine.includes('line-through') ? ' data-hermes-struck' : '';
  const gap = !inner.hidden && needsSpaceBefore(element, style) ? ' ' : '';
  return { markers: (isHidden ? HIDDEN : '') + struck, inner, gap, isShown: !inner.hidden };
}

function contextOf(root, outer) {
  const page = root.ownerDocument;
  const rootStyle = getComputedStyle(page.body ?? root);
  return {
    ...outer,
    view: page.defaultView,
    invisibleText: false,
    // A page that hides itself whole until its scripts or fonts have loaded is read as if that had happened.
    cloaked: rootStyle.visibility !== 'visible' || isClear(rootStyle.color),
    hidden: outer.hidden || rootStyle.display === 'none',
    base: page === document ? null : page.baseURI,
    background: { paintsText: false, colour: page === document && !/dark/.test(rootStyle.colorScheme) ? 'rgb(255, 255, 255)' : null },
  };
}

function main(limit) {
  const root = document.documentElement;
  const parts = ['<!doctype html>'];
  const stack = root ? [[root, contextOf(root, { depth: 0, hidden: false })]] : [];
  let length = 0;
  let text = 0;
  const write = part => (length += parts[parts.push(part) - 1].length);
  while (stack.length) {
    if (length > limit) return { html: null, text };
    const [node, context] = stack.pop();
    if (typeof node === 'string') {
      write(node);
    } else if (typeOf(node) === Node.TEXT_NODE || typeOf(node) === Node.CDATA_SECTION_NODE) {
      const escaped = escapeText(node.data);
      write(context.invisibleText && node.data.trim() ? `<span${HIDDEN}>${escaped}</span>` : escaped);
      if (!context.hidden) text += textLength(node.data);
    } else if (typeOf(node) === Node.ELEMENT_NODE && !LEFT_OUT.test(nameOf(node).toLowerCase())) {
      const name = nameOf(node).toLowerCase();
      const tag = tagFor(node, name, context);
      const { markers, inner, gap = '', isShown } = appearanceOf(node, name, context);
      const opening = `${gap}<${tag}${node === root ? ' data-hermes-rendered' : ''}${attributes(node, context, isShown)}${markers}>`;
      if (name === 'script' || name === 'title' || name === 'textarea' || tag === 'iframe') {
        // The parser takes what is in these as text, so they get no child elements.
        const content = name === 'script' ? scriptText(node, context) : tag === 'iframe' ? '' : escapeText(node.textContent);
        write(`${opening}${content}</${tag}>`);
        const framed = frameBodyOf(node);
        const box = framed && boxOf(node);
        if (framed) {
          const isCollapsed = markers.includes(HIDDEN) || (!inner.hidden && (box.width < 8 || box.height < 8));
          write(`<div${isCollapsed ? HIDDEN : ''}>`);
          stack.push(['</div>'], [framed, contextOf(framed, { depth: 2, foreign: context.foreign, hidden: inner.hidden || isCollapsed })]);
        }
      } else if (VOID.test(name)) {
        write(opening);
      } else {
        // The parser drops a line break that comes straight after <pre>.
        write(tag === 'pre' ? `${opening}\n` : opening);
        stack.push([`</${tag}>`]);
        const children = renderedChildren(node);
        for (let index = children.length - 1; index >= 0; index--) stack.push([children[index], inner]);
      }
    }
  }
  return { html: parts.join('').toWellFormed(), text };
}
