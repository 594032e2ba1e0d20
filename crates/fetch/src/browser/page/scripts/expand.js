// Reveals the rest of a page, one step at a time. `expand.rs` waits for the page between the steps.

// "Load more", "Show 12 more replies", "View all comments" and their like. The whole label must match, so that
// "Delete more" and "Load the van" do not.
const ITEMS = '(results?|items?|products?|posts?|articles?|stories|comments?|repl(y|ies)|answers?|reviews?|rows?|entries|records?|messages?|photos?|videos?|jobs?|news|details|text|content)';
const MORE_LABELS = new RegExp(`^(${[
  `(load|show|view|see|read|display)( \\d+)? (more|all|older|earlier|previous|remaining|hidden|full|the rest)( \\d+)?( ${ITEMS})?`,
  '(load|show) (\\d+ )?more \\p{L}+',
  `(\\d+ )?more ${ITEMS}`,
  `(show|view|load) \\d+ ${ITEMS}`,
  'expand( all)?|continue reading',
  '(点击|點擊)?(加载|加載|載入|显示|顯示|查看|展开|展開|阅读|閱讀)(更多|全部|全文|剩余|剩餘|其余|余下全文)\\s*(\\d+\\s*%?\\s*[条條个個]?)?(内容|內容|评论|評論|回复|回覆|回答|结果|結果|商品|文章)?',
  '展开|展開|展开阅读全文|展开\\s*\\d+\\s*条回复',
  '(もっと|さらに|すべて)(見る|表示|読み込む)|続きを(読む|見る|表示)|더\\s?보기',
  '(mehr|weitere|alle)( \\p{L}+)? (laden|anzeigen)|weiterlesen',
  '(voir|afficher|charger) (plus|tout)( d.+)?|lire la suite',
  '(ver|mostrar|cargar|carregar|leer|ler) (más|mais)( \\p{L}+)?|(mostra|carica) (di più|altr[io])',
  '(показать|загрузить) (ещ[её]|больше)( \\d+)?',
].join('|')})$`, 'iu');

// Expansion stops here, so that the snapshot and its Markdown stay within their limits.
const MAX_EXPANDED_TEXT = 700_000;
const MAX_EXPANDED_ELEMENTS = 60_000;
// A smaller change in the amount of text is only the control's own label.
const LABEL_CHANGE = 15;

const expansion = (memory.expansion ??= {
  pressed: new WeakSet(),
  exhausted: new WeakSet(),
  exhaustedLabels: new Set(),
  usefulLabels: new Set(),
  // Labels whose press added no more text than a label has.
  doubtfulLabels: new Set(),
  // Controls that have nothing more to show. The snapshot hides them.
  spent: new WeakSet(),
  furthest: new Map(),
  lastPress: null,
  gatheredBytes: 0,
  gatheredText: 0,
  hasFailedPress: false,
});

// The label without the arrows, dots and counts that decorate it.
function labelOf(control) {
  const label = squeeze(control.innerText || control.value || attributeOf(control, 'aria-label'));
  return label.replace(/[(（][^)）]*[)）]$/, '').replace(/^[^\p{L}\d]+|[^\p{L}\d%]+$/gu, '');
}

// A link counts only if it leads nowhere but to this page, with any query. Its default action is prevented.
function staysOnPage(control) {
  const link = [...ancestorsOf(control)].find(element => isMatch(element, 'a[href]'));
  if (link) {
    const target = URL.parse(link.href);
    const isRoute = /^#[/!]./.test(target?.hash) && target.hash !== location.hash;
    return target?.protocol === 'javascript:' || (target?.origin === location.origin && target.pathname === location.pathname && !isRoute);
  }
  const button = [...ancestorsOf(control)].find(element => isMatch(element, 'button, input'));
  return !(button?.form && button.type !== 'button');
}

function moreControls() {
  const isLabelled = element => textOf(element).length < 200 && MORE_LABELS.test(labelOf(element));
  const isPlainControl = element => element.childElementCount < 3 && textOf(element).length < 40 && isLabelled(element) && getComputedStyle(element).cursor === 'pointer';
  const controls = [...matching('button, a, input[type=button], [role=button], [onclick], div, span, p')].filter(element =>
    isMatch(element, 'button, a, input, [role=button], [onclick]') ? isLabelled(element) : isPlainControl(element));
  return controls.filter(control =>
    isDisplayed(control) &&
    !controls.some(inner => inner !== control && control.contains(inner)) &&
    !isInside(control, `${BOILERPLATE}, summary, label, :disabled, [aria-disabled=true], button[aria-expanded=true], [role=button][aria-expanded=true]`) &&
    !isMatch(control, '[aria-haspopup]:not([aria-haspopup=false]), [aria-expanded=true]') &&
    !expansion.exhausted.has(control) && !expansion.exhaustedLabels.has(labelOf(control)) &&
    staysOnPage(control));
}

// The amount of text, including the rows that virtual lists have dropped or not yet rendered.
function amountOfContent() {
  const reserved = [...virtualLists.values()].reduce((sum, { scroller }) => sum + scroller.scrollHeight, 0);
  return measureText().text + reserved;
}

const currentRoute = () => location.pathname + (/^#[/!]/.test(location.hash) ? location.hash : '');

// The event goes straight to the control, so nothing that covers it can be pressed by mistake.
function click(control) {
  const view = control.ownerDocument.defaultView;
  const preventDefault = event => event.preventDefault();
  view.addEventListener('click', preventDefault);
  view.addEventListener('submit', preventDefault, true);
  control.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, composed: true, view }));
  view.removeEventListener('click', preventDefault);
  view.removeEventListener('submit', preventDefault, true);
}

function press(control) {
  const landmark = document.querySelector('h1') ?? parentNodeOf(control);
  expansion.lastPress = { control, label: labelOf(control), amount: amountOfContent(), route: currentRoute(), landmark, title: landmark.matches?.('h1') && textOf(landmark) };
  expansion.pressed.add(control);
  click(control);
  return 'progressed';
}

// Checks the effect of the last press. Returns the step's result, or null to go on with the step.
function reviewLastPress(isSettled) {
  const { control, label, amount, route, landmark, title } = expansion.lastPress;
  const hasMoved = route !== currentRoute();
  if (hasMoved && (!landmark.isConnected || (title && title !== textOf(landmark)))) return 'left_page';
  const growth = amountOfContent() - amount;
  if (!isSettled && (growth <= LABEL_CHANGE || hasMoved)) return 'idle';
  expansion.lastPress = null;
  if (growth > LABEL_CHANGE) {
    expansion.usefulLabels.add(label);
    return null;
  }
  // A little more text beside the same label is a short row or an error message. Only rows grow again on the next press.
  const wasDoubtful = expansion.doubtfulLabels.has(label);
  if (growth > 0 && moreControls().some(other => labelOf(other) === label && (other === control || !control.isConnected))) {
    (wasDoubtful ? expansion.usefulLabels : expansion.doubtfulLabels).add(label);
    return null;
  }
  expansion.exhausted.add(control);
  // A control that is created again after each press would otherwise be pressed for ever.
  const successors = moreControls().filter(other => labelOf(other) === label && !expansion.pressed.has(other));
  if (!control.isConnected && successors.length === 1) expansion.exhaustedLabels.add(label);
  const isUnchanged = control.isConnected && isDisplayed(control) && labelOf(control) === label && !control.disabled;
  if (isUnchanged && growth < (wasDoubtful ? 0 : -LABEL_CHANGE)) {
    // It is a toggle, and the press closed it.
    click(control);
    expansion.spent.add(control);
    return 'progressed';
  }
  // Some lists keep their button at their end. A button that never loaded anything has failed.
  const hasFailed = isUnchanged && !expansion.usefulLabels.has(label) && /load|加载|加載|載入|laden|charger|cargar/i.test(label);
  if (hasFailed) expansion.hasFailedPress = true;
  else if (isUnchanged) expansion.spent.add(control);
  return null;
}

// Records the rows that a list renders now. Returns whether any of them is new.
function gatherRows(container, { scroller, gathered }) {
  const origin = contentTopOf(scroller);
  const rows = rowsOf(container);
  const extent = rows.length ? rows.at(-1).box.bottom - rows[0].box.top : 0;
  const known = gathered.rows.length;
  gathered.recent = rows.map(({ element, box, text }) => {
    const top = box.top - origin;
    const index = Number(attributeOf(element, 'aria-rowindex') ?? attributeOf(element, 'aria-posinset') ?? NaN);
    const isPinned = /sticky|fixed/.test(getComputedStyle(element).position);
    // Rows move a little when a list corrects the heights that it had estimated.
    const isSameRow = row => row.element === element && row.text === text && (isPinned || Math.abs(row.top - top) < extent / 2);
    const isSamePlace = row => Math.abs(row.top - top) < box.height / 2 && Math.abs(row.left - box.left) < 2;
    let row = index > 0 ? gathered.byIndex.get(index) : gathered.recent.find(isSameRow) ?? gathered.recent.find(isSamePlace);
    if (!row) gathered.rows.push((row = { html: '', text: '', top }));
    if (index > 0) gathered.byIndex.set(index, row);
    if (row.text !== text) {
      const html = serializeRow(element);
      expansion.gatheredBytes += html.length - row.html.length;
      expansion.gatheredText += textLength(text) - textLength(row.text);
      row.html = html;
    }
    return Object.assign(row, { element, text, index, left: box.left, top: isPinned ? row.top : top });
  });
  gathered.isComplete = !missingRows(container).below;
  return gathered.rows.length > known;
}

async function advanceLists() {
  const lists = [...virtualLists].filter(([container]) => container.isConnected);
  const unstarted = lists.filter(([, list]) => !list.gathered);
  for (const [, list] of unstarted) {
    list.gathered = { rows: [], recent: [], byIndex: new Map(), isComplete: false };
    scrollTo(list.scroller, 0);
  }
  if (unstarted.length) return nextFrame().then(nextFrame).then(() => true);
  let hasProgressed = lists.filter(([container, list]) => gatherRows(container, list)).length > 0;
  // A list at its last row is scrolled too, because that may make it load more.
  for (const [container, { scroller }] of lists) {
    if (!(await scrollToLastRow(container, scroller))) continue;
    // Some lists render one frame after the scroll event.
    if (missingRows(container).below && rowsOf(container).at(-1)?.box.top <= viewTopOf(scroller) + 1) await nextFrame();
    hasProgressed = true;
    break;
  }
  return hasProgressed;
}

async function advanceScrollers() {
  const gathering = [...virtualLists.values()].filter(list => !list.gathered?.isComplete).map(list => list.scroller);
  const pages = [...matching('html')].map(root => root.ownerDocument.scrollingElement).reverse();
  for (const scroller of [...scrollingPanes(), ...pages]) {
    if (!scroller || gathering.includes(scroller) || isAtEnd(scroller)) continue;
    // A ticker scrolls itself back, so only new ground counts as progress.
    const furthest = expansion.furthest.get(scroller) ?? 0;
    if (furthest + scroller.clientHeight >= scroller.scrollHeight - 2) continue;
    if (!pages.includes(scroller)) scroller.scrollIntoView({ block: 'nearest', behavior: 'instant' });
    scrollTo(scroller, Math.max(furthest, scroller.scrollTop));
    await scrollDown(5, scroller);
    if (scroller.scrollTop <= furthest) continue;
    expansion.furthest.set(scroller, scroller.scrollTop);
    return true;
  }
  return false;
}

// Does one thing. `isSettled` says that the page has had all the time that it needs to react to the last step.
async function expandStep({ isSettled, limit }) {
  const verdict = expansion.lastPress && reviewLastPress(isSettled);
  if (verdict) return verdict;
  const isFull =
    expansion.gatheredBytes > limit / 4 ||
    expansion.gatheredText + textLength(document.body?.innerText ?? '') > MAX_EXPANDED_TEXT ||
    document.getElementsByTagName('*').length > MAX_EXPANDED_ELEMENTS ||
    document.documentElement.outerHTML.length > limit / 2;
  if (isFull) return 'too_large';
  if (isSettled) await findVirtualLists();

  // Every control gets one press before any gets a second, because a list may have no end.
  const controls = moreControls();
  const unpressed = controls.find(control => !expansion.pressed.has(control));
  if (unpressed) return press(unpressed);
  if ((await advanceLists()) || (await advanceScrollers())) return 'progressed';
  return controls[0]?.isConnected ? press(controls[0]) : 'idle';
}

// Scrolls back to the top. Returns false if a "load more" control is still there and loaded nothing.
async function finishExpansion() {
  for (const [container, list] of virtualLists) if (list.gathered && container.isConnected) gatherRows(container, list);
  for (const scroller of expansion.furthest.keys()) scrollTo(scroller, 0);
  await nextFrame();
  return !expansion.hasFailedPress;
}
