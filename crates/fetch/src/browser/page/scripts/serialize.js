// Writes the page as HTML that parses back to what is drawn.

const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
const LEFT_OUT = /^(style|noscript|template|noembed|noframes)$/;
const NEVER_DRAWN = /^(html|head|body|frameset|title|meta|link|base|script|source|track|option|optgroup|area|br|wbr)$/;
const PLAIN_NAME = /^[a-zA-Z][\w:.-]*$/;
// Elements that the parser would read differently from how they stand in the tree.
const RENAMED = { xmp: 'pre', plaintext: 'pre', listing: 'pre', frameset: 'body', frame: 'iframe' };
const ENDS_A_PARAGRAPH = 'address,article,aside,blockquote,details,div,dl,fieldset,figure,footer,form,h1,h2,h3,h4,h5,h6,header,hr,li,main,nav,ol,p,pre,section,table,ul,iframe';
// Every script keeps this much, which is enough for the signatures of challenges.
const SCRIPT_START = 16384;

const attributesOf = getter(Element, 'attributes');
const namespaceOf = getter(Element, 'namespaceURI');
const ESCAPES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const escapeText = text => text.replace(/[&<>]/g, mark => ESCAPES[mark]);
const escapeValue = text => text.replace(/[&<>"]/g, mark => ESCAPES[mark]);

// What a field shows now, as the attributes that would give it that state. A password is never written.
function fieldState(element, name) {
  if (name === 'option') return { selected: element.selected ? '' : null };
  if (name !== 'input' || /^(hidden|file|button|submit|reset|image)$/.test(element.type)) return {};
  if (/^(checkbox|radio)$/.test(element.type)) return { checked: element.checked ? '' : null };
  const isMasked = element.type === 'password' || getComputedStyle(element).webkitTextSecurity !== 'none';
  return { value: isMasked ? null : element.value || null };
}

function attributes(element, tag, context, isShown) {
  const state = fieldState(element, tag);
  let written = '';
  for (let { name, value } of attributesOf(element)) {
    if (!PLAIN_NAME.test(name) || /^data-hermes-|^srcdoc$/i.test(name) || (isShown && name === 'hidden') || Object.hasOwn(state, name)) continue;
    if (value.length > 256 && value.startsWith('data:')) value = value.slice(0, 256);
    // A frame's URLs are relative to the frame, which the reader of the snapshot no longer sees.
    if (context.base && /^(href|src|data-src|poster)$/.test(name)) value = URL.parse(value, context.base)?.href ?? value;
    if (context.base && name === 'srcset') continue;
    written += ` ${name}="${escapeValue(value)}"`;
  }
  for (const name in state) if (state[name] !== null) written += ` ${name}="${escapeValue(state[name])}"`;
  return written;
}

// Inside SVG and MathML, the parser reads a script's text as markup.
const escapeScript = (text, context) => (context.foreign ? escapeText(text) : text.replace(/<(?=\/?script|!--)/gi, '\\u003c'));

function tagFor(element, name, context) {
  if (!PLAIN_NAME.test(name)) return 'span';
  if (context.depth > 1 && /^(html|head|body|frameset)$/.test(name)) return 'div';
  // Scripts can put a block inside a paragraph. Parsed again, it would fall out of it, and out of its hiding.
  if (name === 'p' && queryIn(element, ENDS_A_PARAGRAPH)) return 'div';
  return Object.hasOwn(RENAMED, name) ? RENAMED[name] : name;
}

// `isEmbedded` says that this whole document will be written inside another.
function contextOf(root, outer, isEmbedded) {
  const page = root.ownerDocument;
  const rootStyle = getComputedStyle(page.body ?? root);
  return {
    ...outer,
    view: page.defaultView,
    invisibleText: false,
    keepsLines: false,
    // A page that hides itself whole until its scripts or fonts have loaded is read as if that had happened.
    cloaked: rootStyle.visibility !== 'visible' || isClear(rootStyle.color),
    hidden: outer.hidden || rootStyle.display === 'none',
    base: page === document && !isEmbedded ? null : page.baseURI,
    background: canvasBackground(page === document && !isEmbedded && !outer.inList && !/dark/.test(rootStyle.colorScheme) ? 'rgb(255, 255, 255)' : null),
  };
}

// A virtual list is written in the order of its rows on the screen, with all the rows that were gathered.
function childrenToWrite(element) {
  const list = memory.virtualLists?.get(element);
  if (!list) return renderedChildren(element);
  if (!list.gathered) return childrenInView(element).map(child => child.element);
  return list.gathered.rows.toSorted((a, b) => a.index - b.index || a.top - b.top || a.left - b.left).map(row => row.html);
}

// The HTML of a list of annotations, or of a marker in prose, as it was before the theme's script made it a tooltip.
function annotationAsWritten(element) {
  const notes = element.hidden && memory.annotations?.get(element);
  if (notes) return `<ol>${notes.map(note => `<li>${escapeText(note)}</li>`).join('')}</ol>`;
  const marker = isMatch(element, '.md-annotation:not(pre *)') && queryIn(element, '[data-md-annotation-id]');
  return marker && escapeText(`(${attributeOf(marker, 'data-md-annotation-id')})`);
}

// Returns the parts of the HTML, or null for them once it is longer than `limit`. `scripts` lists the parts that hold
// only the start of a script, and `frames` the parts after which a frame of another origin belongs.
function serialize(root, rootContext, limit) {
  const output = { parts: [], scripts: [], frames: [], length: 0, text: 0, ownText: 0 };
  const write = part => (output.length += output.parts[output.parts.push(part) - 1].length);
  const stack = [[root, rootContext]];
  while (stack.length) {
    if (output.length > limit) return { ...output, parts: null };
    const [node, context] = stack.pop();
    if (typeof node === 'string') {
      write(node);
      continue;
    }
    if (typeOf(node) === Node.TEXT_NODE || typeOf(node) === Node.CDATA_SECTION_NODE) {
      const escaped = escapeText(node.data);
      write(context.invisibleText && node.data.trim() ? `<span${marker('hidden', 'transparent')}>${escaped}</span>` : escaped);
      const length = context.hidden ? 0 : textLength(node.data);
      output.text += length;
      if (!context.inBoilerplate) output.ownText += length;
      continue;
    }
    if (typeOf(node) !== Node.ELEMENT_NODE) continue;
    const name = nameOf(node).toLowerCase();
    if (LEFT_OUT.test(name) || (name === 'script' && context.withoutScripts)) continue;

    const annotation = (name === 'ol' || name === 'aside') && annotationAsWritten(node);
    if (annotation) {
      write(annotation);
      continue;
    }

    const diagram = memory.diagramSources?.get(node);
    const tag = diagram && !context.foreign ? 'pre' : tagFor(node, name, context);
    const { markers, inner, gap = '', isShown } = appearanceOf(node, name, context);
    const opening = `${gap}<${tag}${attributes(node, name, context, isShown)}${markers}`;
    if (name === 'script') {
      const text = textOf(node);
      write(`${opening}>`);
      if (text.length > SCRIPT_START) output.scripts.push({ part: output.parts.length, text: escapeScript(text, context), type: node.type });
      write(escapeScript(text.slice(0, SCRIPT_START), context));
      write('</script>');
    } else if (name === 'title' || name === 'textarea' || diagram) {
      // The parser takes what is in these as text, so they get no child elements.
      write(`${opening}>${escapeText(diagram || (node.value ?? textOf(node)))}</${tag}>`);
    } else if (tag === 'iframe') {
      const body = frameBodyOf(node);
      if (body && body.ownerDocument.URL !== 'about:blank' || body?.firstChild) {
        const isCollapsed = (inner.hidden && !context.hidden) || (!inner.hidden && (node.clientWidth < 8 || node.clientHeight < 8));
        write(`${opening}${marker('inlined')}></iframe><div${isCollapsed ? marker('hidden') : ''}>`);
        stack.push(['</div>'], [body, contextOf(body, { ...inner, depth: 2, hidden: inner.hidden || isCollapsed })]);
      } else {
        write(opening);
        if (isShown && !context.foreign && isForeignContentFrame(node)) output.frames.push({ part: output.parts.length, element: node });
        write('></iframe>');
      }
    } else if (VOID.test(name)) {
      write(`${opening}>`);
    } else {
      // The parser drops a line break that comes straight after <pre>.
      write(tag === 'pre' ? `${opening}>\n` : `${opening}>`);
      stack.push([`</${tag}>`]);
      inner.inBoilerplate ||= isMatch(node, BOILERPLATE);
      inner.inList ||= memory.virtualLists?.has(node);
      const children = childrenToWrite(node);
      for (let index = children.length - 1; index >= 0; index--) stack.push([children[index], inner]);
    }
  }
  return output;
}

function serializeRow(row) {
  const context = contextOf(row, { depth: 2, hidden: false, inList: true, withoutScripts: true, hasPseudoElements: true });
  return serialize(row, context, 1 << 20).parts?.join('') ?? '';
}

// Scripts hold a page's prices and other data, so they are kept whole as far as there is room, JSON first.
function restoreScripts({ parts, scripts }, limit) {
  if (!scripts.length) return;
  const bytesOf = text => new Blob([text]).size;
  let room = limit - bytesOf(parts.join(''));
  const isData = script => /json|^math\//i.test(script.type ?? '');
  for (const { part, text } of scripts.toSorted((a, b) => isData(b) - isData(a))) {
    const growth = bytesOf(text) - bytesOf(parts[part]);
    if (growth <= room) [parts[part], room] = [text, room - growth];
  }
}

// A frame adds nothing if it shows an error, a video player or almost no text.
function isWorthEmbedding(text) {
  const status = performance.getEntriesByType('navigation')[0]?.responseStatus;
  const isPlayer = text < 500 && document.querySelector('video');
  return /^https?:$/.test(location.protocol) && !(status >= 400) && !isPlayer && text >= 20;
}

// Returns the HTML in pieces. Between each two, `snapshot.rs` puts one of `foreignFrames`.
function snapshot({ limit, isEmbedded, hasPseudoElements }) {
  const root = isEmbedded ? document.body : document.documentElement;
  if (!root) return { pieces: [''], text: 0 };
  const output = serialize(root, contextOf(root, { depth: isEmbedded ? 2 : 0, hidden: false, withoutScripts: isEmbedded, hasPseudoElements }, isEmbedded), limit);
  const { parts, frames, text } = output;
  if (!parts || (isEmbedded && !isWorthEmbedding(text))) return { pieces: null, text };
  restoreScripts(output, limit - (1 << 10));
  memory.foreignFrames = frames.map(frame => frame.element);
  const cuts = [0, ...frames.map(frame => frame.part), parts.length];
  const pieces = cuts.slice(1).map((end, index) => parts.slice(cuts[index], end).join('').toWellFormed());
  return { pieces, origin: location.origin, text, own_text: output.ownText, has_unread_rows: hasUnreadRows(), app_scheme: memory.appScheme };
}
