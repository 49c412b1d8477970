// Which boxes and rows match the search, and how much time that is.
import { byId, remember } from './dom.js';
import { formatAmount, formatShare } from './format.js';
import { boxes } from './profile.js';
import { markRows, sumRows } from './stacks.js';
import { state, update } from './state.js';
import { currentView, zoomTo } from './view.js';

const searchInput = /** @type {HTMLInputElement} */ (byId('search'));

/**
 * Capitals make a search mind case. Text that is no regular expression, such as `operator(`, and
 * the name of a frame in brackets, such as `[lock]`, are searched for as they stand.
 * @param {string} pattern
 * @returns {(label: string) => boolean}
 */
function matcherFor(pattern) {
  const literal = (/** @type {string} */ label) => label.includes(pattern);
  if (/^\[[a-z ]+\]$/.test(pattern) && boxes.some((box) => literal(box.label))) return literal;
  try {
    const expression = new RegExp(pattern, /[A-Z]/.test(pattern) ? '' : 'i');
    return (label) => expression.test(label);
  } catch {
    return literal;
  }
}

export const matchingBoxes = remember((/** @type {string} */ pattern) => {
  if (!pattern) return null;
  const matches = matcherFor(pattern);
  return Uint8Array.from(boxes, (box) => Number(matches(box.label)));
});

const matchingRows = remember(markRows);

/** The matches that lie under no other: widest first, and those in wakers last. */
const outermostMatches = remember((
  /** @type {import('./tree.js').Tree} */ tree,
  /** @type {Uint8Array} */ boxMarks,
  /** @type {Uint8Array} */ rowMarks,
) => {
  const found = [];
  const pending = [tree.root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    for (const child of tree.children(node)) {
      if (boxMarks[child.box]) found.push(child);
      else if (tree.hasMarkedRow(child, rowMarks)) pending.push(child);
    }
  }
  const inWaker = (/** @type {number} */ box) => Number(boxes[box].waker);
  return found.sort((a, b) => inWaker(a.box) - inWaker(b.box) || b.width - a.width);
});

/** @param {import('./view.js').View} view */
export function searchedRows({ stacks }) {
  const marks = matchingBoxes(state.search);
  return marks && matchingRows(stacks, marks);
}

/** @param {1 | -1} direction */
export function zoomToMatch(direction) {
  const view = currentView();
  const [boxMarks, rowMarks] = [matchingBoxes(state.search), searchedRows(view)];
  if (!boxMarks || !rowMarks) return;
  const matches = outermostMatches(view.tree, boxMarks, rowMarks);
  const now = matches.indexOf(view.zoom);
  const next = matches.at((now < 0 && direction < 0 ? -1 : now + direction) % matches.length);
  if (next) zoomTo(next);
}

/** @param {import('./view.js').View} view */
export function renderSearch(view) {
  const { tree, zoom, rows } = view;
  const marks = searchedRows(view);
  const output = byId('matched');
  if (searchInput.value !== state.search) searchInput.value = state.search;
  output.textContent = '';
  if (!marks) return;
  const matched = sumRows(rows, tree.weights, marks);
  output.textContent = `${formatShare(matched, tree.total)} matched`;
  output.title = formatAmount(matched);
  if (!zoom.parent || zoom.absent) return;
  const inZoom = sumRows(tree.rows(zoom), tree.weights, marks);
  output.textContent += `, ${formatShare(inZoom, zoom.width)} of the zoom`;
}

export function setUpSearch() {
  searchInput.addEventListener('input', () => update({ search: searchInput.value }));
  searchInput.addEventListener('keydown', (event) => {
    if (event.key === 'Enter') zoomToMatch(event.shiftKey ? -1 : 1);
    if (event.key === 'Escape') update({ search: '' });
    if (event.key === 'Enter' || event.key === 'Escape') byId('scroller').focus();
  });
}
