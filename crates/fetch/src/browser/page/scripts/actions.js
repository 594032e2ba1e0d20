// Finds the control that a person would mean by a label. `interact.rs` then sends the input events.

const FIELDS = 'input:not([type=hidden], [type=button], [type=submit], [type=reset], [type=image], [type=checkbox], [type=radio]), textarea, [contenteditable]:not([contenteditable=false])';
const LISTS = 'select, [role=combobox], [role=listbox], [aria-haspopup=listbox]';
const ROLES = ['button', 'link', 'tab', 'menuitem', 'menuitemcheckbox', 'menuitemradio', 'option', 'checkbox', 'radio', 'switch', 'treeitem'];
const CONTROLS = `${FIELDS}, ${LISTS}, a[href], button, input:not([type=hidden]), summary, [onclick], ${ROLES.map(role => `[role=${role}]`).join()}`;
const MAX_CONTROLS = 40;
const MAX_LABEL = 80;

function isShown(element) {
  const { width, height, right } = boxOf(element);
  return isDisplayed(element) && width > 1 && height > 1 && right + scrollX > 0 && !isInside(element, '[inert]');
}

// Pages hide a checkbox or a list, and style its label instead.
const visibleFaceOf = control => (isShown(control) ? control : [...(control.labels ?? [])].find(isShown));
const isDisabled = control => isInside(control, ':disabled:not(fieldset), [aria-disabled=true]');

// A "show password" button turns its field into a text field, or replaces it with one of the same name.
const SECRET_FIELDS = 'input:is([type=password i], [type=file i], [autocomplete*=password i])';
const knownSecrets = (memory.knownSecrets ??= new Set());
const keysOf = field => [field, attributeOf(field, 'id'), attributeOf(field, 'name')].filter(Boolean);
const isSecretField = element => isMatch(element, SECRET_FIELDS) || (nameOf(element) === 'input' && keysOf(element).some(key => knownSecrets.has(key)));

function rememberSecretFields() {
  for (const field of matching(SECRET_FIELDS)) if (field.type !== 'file') keysOf(field).forEach(key => knownSecrets.add(key));
}

// An ordinary submit button may carry a captcha's class, and is not part of the challenge.
const isInCaptcha = element => !isMatch(element, 'button.g-recaptcha, input.g-recaptcha') && !isMatch(element, 'a[href]') && CAPTCHA_NAMES.test(namesAround(element));

function isInCaptchaOrAdvert(element) {
  const frame = element.ownerDocument === document ? null : element.ownerDocument.defaultView?.frameElement;
  return isInCaptcha(element) || Boolean(frame && (isAdvertFrame(frame) || isInCaptchaOrAdvert(frame)));
}

// A label's own words, without the options or the text of the field inside it.
const labelText = label => [...childNodesOf(label)].filter(node => !node.matches?.('select, textarea')).map(node => node.innerText ?? node.data ?? '').join(' ');

// Everything that a person might call a control, best first.
function namesOf(control) {
  const root = control.getRootNode();
  const labelledBy = (attributeOf(control, 'aria-labelledby') ?? '').split(' ').map(id => root.getElementById(id)?.textContent ?? '');
  const isField = isMatch(control, `${FIELDS}, select`);
  const names = [
    ...[...(control.labels ?? [])].map(labelText),
    isField ? '' : control.innerText,
    isMatch(control, 'input:is([type=button], [type=submit], [type=reset])') ? control.value || control.type : '',
    attributeOf(control, 'aria-label'),
    labelledBy.join(' '),
    ...['placeholder', 'data-placeholder', 'title', 'alt'].map(name => attributeOf(control, name)),
    queryIn(control, 'img[alt]')?.alt ?? queryIn(control, 'svg title')?.textContent,
  ].map(squeeze).filter(Boolean);
  if (!isField && !isMatch(control, 'input')) return names;
  // Many forms put a field's name beside it without marking it up as a label.
  const beside = [...ancestorsOf(control)].slice(0, 2).map(element => squeeze((element.previousElementSibling ?? element.previousSibling)?.textContent));
  return [...names, ...(names.length ? [] : beside.filter(text => text.length < MAX_LABEL)), attributeOf(control, 'name')].filter(Boolean);
}

const normalize = text => squeeze(text).normalize('NFKC').toLowerCase().replace(/[‘’]/g, "'");
const trimPunctuation = text => text.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, '');

// 0 for the same text, 1 for the same words, 2 for whole words that are part of the name, and Infinity otherwise.
function distance(name, target) {
  if (name === target) return 0;
  const [text, wanted] = [normalize(name), normalize(target)];
  if (text === wanted || (trimPunctuation(wanted) && trimPunctuation(text) === trimPunctuation(wanted))) return 1;
  const escaped = wanted.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  return text.includes(wanted) && new RegExp(`(?<![a-z\\d])${escaped}(?![a-z\\d])`).test(text) ? 2 : Infinity;
}

// The elements whose names are closest to the target, and that distance.
function closest(elements, target, names) {
  const scored = elements.map(element => ({ element, score: Math.min(...names(element).map(name => distance(name, target))) }));
  const score = scored.reduce((best, entry) => Math.min(best, entry.score), Infinity);
  return { score, elements: score === Infinity ? [] : scored.filter(entry => entry.score === score).map(entry => entry.element) };
}

const innermost = elements => elements.filter(element => !elements.some(other => other !== element && element.contains(other)));

// The visible elements whose text contains the target.
function elementsWithText(target) {
  const wanted = normalize(target).replaceAll(' ', '');
  const has = text => normalize(text).replaceAll(' ', '').includes(wanted);
  // `textContent` is quick, but includes scripts and hidden text.
  const shows = element => has(textOf(element)) && isShown(element) && has(element.innerText ?? textOf(element));
  return innermost([...matching('body *, :host *')].filter(shows).slice(0, 500));
}

// Returns the candidates for a target, or a problem.
function resolve(target, kind) {
  if (target.startsWith('css:')) {
    try {
      return { elements: [...matching(target.slice(4))].filter(visibleFaceOf) };
    } catch {
      return { problem: 'bad_selector' };
    }
  }
  const selector = { fill: FIELDS, select: LISTS, option: '[role=option], [role=menuitem], [role=menuitemradio]' }[kind] ?? CONTROLS;
  let { score, elements } = closest([...matching(selector)].filter(visibleFaceOf), target, namesOf);
  if (score > 1 && kind !== 'fill' && kind !== 'select') {
    // Scripts make controls out of any element.
    const texts = elementsWithText(target);
    if (kind === 'wait') return { elements: [...elements, ...texts] };
    const exact = texts.filter(element => distance(squeeze(element.innerText), target) < 2);
    const looksClickable = element => getComputedStyle(element).cursor === 'pointer';
    const best = [exact.filter(looksClickable), elements, exact, texts.filter(looksClickable)].find(found => found.length) ?? [];
    if (best !== elements) [score, elements] = [best.every(element => exact.includes(element)) ? 1 : 2, best];
  }
  elements = innermost(elements);
  // "Delete" must not press one of "Delete row" and "Delete all" at random.
  const labels = new Set(elements.map(element => namesOf(element)[0]));
  return score === 2 && labels.size > 1 && kind !== 'wait' ? { problem: 'ambiguous' } : { elements };
}

// The element that is on top at a point, inside shadow roots too.
function topElementAt(page, x, y) {
  let element = page.elementFromPoint(x, y);
  for (let inner; element && (inner = shadowOf(element)?.elementFromPoint(x, y)) && inner !== element; ) element = inner;
  return element;
}

// A point at which a click reaches the element, in this frame's viewport, or null if something covers it.
function pointOn(element) {
  Element.prototype.scrollIntoView.call(element, { block: 'center', inline: 'nearest', behavior: 'instant' });
  const page = element.ownerDocument;
  const reaches = hit => {
    if (!hit || /^(i?frame|embed|object)$/.test(nameOf(hit)) || isInCaptcha(hit)) return false;
    const path = [...ancestorsOf(hit)];
    if (path.includes(element) || [...ancestorsOf(element)].slice(0, 4).includes(hit)) return true;
    // A decoration that is drawn over the control belongs to it. Another control does not.
    const control = path.find(ancestor => isMatch(ancestor, `${CONTROLS}, label`));
    return control ? control.control === element || (control.contains(element) && !isMatch(element, CONTROLS)) : path[1] === parentNodeOf(element) && boxOf(hit).height <= boxOf(element).height * 2;
  };
  for (const box of Element.prototype.getClientRects.call(element)) {
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, page.defaultView.innerHeight)];
    for (const share of [0.5, 0.15, 0.85]) {
      let [x, y] = [box.left + box.width * share, (top + bottom) / 2];
      if (!reaches(topElementAt(page, x, y))) continue;
      for (let view = page.defaultView; view !== window; view = view.parent) {
        const frame = view.frameElement;
        [x, y] = [x + boxOf(frame).left + frame.clientLeft, y + boxOf(frame).top + frame.clientTop];
        if (topElementAt(frame.ownerDocument, x, y) !== frame) return null;
      }
      return [x, y];
    }
  }
  return null;
}

function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = (shadowOf(element) ?? frameBodyOf(element)?.ownerDocument)?.activeElement); ) element = inner;
  return element;
}

// New windows are closed unread, so links and forms open in this one.
function keepInThisWindow(element) {
  const opener = [...ancestorsOf(element)].find(ancestor => isMatch(ancestor, 'a[href]')) ?? element.form;
  const target = opener && (attributeOf(opener, 'target') ?? attributeOf(document.querySelector('base') ?? opener, 'target'));
  if (/^_(blank|new)$/i.test(target)) Element.prototype.setAttribute.call(opener, 'target', '_top');
}

function setValue(field, assign) {
  assign();
  for (const type of ['input', 'change']) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return { next: 'done' };
}

function prepareFill(field, text) {
  if (!isMatch(field, FIELDS) || field.readOnly) return { problem: 'not_editable' };
  if (isMatch(field, 'input:is([type=date], [type=time], [type=datetime-local], [type=month], [type=week], [type=color], [type=range], [type=number])')) {
    const trial = Object.assign(field.cloneNode(), { value: text });
    if (text && !trial.value) return { problem: 'bad_value' };
    if (field.type !== 'number') return setValue(field, () => (field.value = text));
  }
  field.focus();
  // The page may move the focus, and the text must not go anywhere else.
  const focused = focusedElement();
  if (!focused || !field.contains(focused) || isSecretField(focused)) return { problem: 'not_editable' };
  if (field.select) field.select();
  else field.ownerDocument.getSelection().selectAllChildren(field);
  return { next: 'type' };
}

function selectOption(list, text) {
  const options = [...list.options].filter(option => !isDisabled(option) && !option.hidden);
  const byLabel = closest(options, text, option => [squeeze(option.label)]);
  const byValue = options.find(option => option.value === text);
  const option = byLabel.score < 2 ? byLabel.elements[0] : byValue ?? (byLabel.elements.length === 1 ? byLabel.elements[0] : null);
  if (!option) return { problem: 'no_option' };
  list.focus();
  return setValue(list, () => (option.selected = true));
}

// Finds the target and does the part of the action that needs no input device. Returns `next` or `problem`.
function prepareAction({ kind, target, text }) {
  rememberSecretFields();
  const { problem, elements = [] } = resolve(target, kind);
  if (problem || !elements.length) return { problem: problem ?? 'not_found' };
  if (kind === 'wait') return { next: 'done' };
  const allowed = elements.filter(element => !isInCaptchaOrAdvert(element) && !/^i?frame$/.test(nameOf(element)));
  if (!allowed.length) return { problem: 'forbidden' };
  const enabled = allowed.filter(element => !isDisabled(element));
  if (!enabled.length) return { problem: 'disabled' };

  // Of several controls with one label, the first that is not behind a dialog is meant.
  let point = null;
  const reachable = enabled.slice(0, 20).find(element => (point = pointOn(visibleFaceOf(element) ?? element)));
  const element = reachable ?? enabled[0];
  const control = element.control ?? element;
  if (isSecretField(control) && (kind !== 'click' || control.type === 'file')) return { problem: 'secret_field' };
  if (kind === 'fill') return prepareFill(control, text);
  if (kind === 'select' && nameOf(control) === 'select') return selectOption(control, text);
  if (!reachable) return { problem: 'covered' };
  keepInThisWindow(element);
  return { next: 'click', point };
}

// Whether a key may be pressed where the focus is. A frame of another origin has to be asked itself.
function checkFocus() {
  rememberSecretFields();
  const element = focusedElement();
  if (!element || isMatch(element, 'body')) return window === top || document.hasFocus() ? { next: 'type' } : { problem: 'not_found' };
  if (isSecretField(element)) return { problem: 'secret_field' };
  if (/^i?frame$/.test(nameOf(element))) return { problem: isForeignContentFrame(element) ? 'not_found' : 'forbidden' };
  keepInThisWindow(element);
  return isInCaptchaOrAdvert(element) ? { problem: 'forbidden' } : window === top || document.hasFocus() ? { next: 'type' } : { problem: 'not_found' };
}

// The labels of the visible controls. Buttons and fields in the content come before links and menus.
function listControls() {
  // A wrapper that handles the clicks of the controls inside it is not a control itself.
  const isWrapper = control => !isMatch(control, 'a, button, summary, select, [role]') && queryIn(control, CONTROLS);
  const controls = [...matching(CONTROLS)].slice(0, 3000).filter(control => visibleFaceOf(control) && !isDisabled(control) && !isWrapper(control));
  const rank = control => 2 * isInside(control, BOILERPLATE) + isMatch(control, 'a[href]');
  const ranked = controls.map(control => ({ control, rank: rank(control) })).sort((a, b) => a.rank - b.rank);
  const labels = new Set();
  for (const { control } of ranked) {
    const name = isInCaptchaOrAdvert(control) ? '' : namesOf(control)[0] ?? '';
    // A label is cut between words, so that it still works as a target.
    const label = name.length > MAX_LABEL ? name.slice(0, MAX_LABEL).replace(/ \S*$/, '') : name;
    if (label && labels.add(label.toWellFormed()).size === MAX_CONTROLS) break;
  }
  return [...labels];
}
