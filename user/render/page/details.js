// The lower part of the side panel: the zoomed box, or the chosen function and its neighbours.
import { byId, fill, make, makeButton, makeName, remember } from './dom.js';
import { formatAmount, formatBare, formatShare } from './format.js';
import { neighbours } from './functions.js';
import { boxes, columns, isFunction, profile } from './profile.js';
import { state, update } from './state.js';
import { makeChangeFigures, makeFigure, makeHeading, makeSummary } from './summary.js';
import { timesAfter, timesBefore } from './table.js';
import { currentView } from './view.js';
import { makeWaitSections } from './waits.js';

const MOST_NEIGHBOURS = 50;

/**
 * @param {string} title @param {number} box @param {1 | -1} direction
 * @param {Float64Array} weights @param {number} total
 */
function makeNeighbours(title, box, direction, weights, total) {
  const { stacks, rows } = currentView();
  const found = neighbours(stacks, rows, weights, box, direction);
  const lines = found.slice(0, MOST_NEIGHBOURS).map(([other, time]) => {
    const line = makeButton('.figure.line', () => update({ function: String(other) }),
      makeName(boxes[other].label), make('b', formatBare(time)),
      make('span.faint', formatShare(time, total)));
    line.style.setProperty('--share', `${100 * time / total}%`);
    line.toggleAttribute('disabled', !isFunction(boxes[other]));
    return line;
  });
  const rest = found.length - lines.length;
  return make(`section.${title.toLowerCase()}`, make('h3', title), ...lines,
    !found.length && make('p.faint', 'None'), rest > 0 && make('p.faint', `and ${rest} more`));
}

/** @param {number} box */
function makeFunctionDetails(box) {
  const view = currentView();
  const { tree } = view;
  const [before, after] = [timesBefore(view), timesAfter(view)];
  // A function that is new, or has vanished, has neighbours on one side only.
  const useBefore = before.total[box] > 0 && (tree.showBefore || !after.total[box]);
  const { self, total } = useBefore ? before : after;
  const weights = useBefore ? columns.before : columns.value;
  const figures = profile.differential
    ? makeChangeFigures(before.total[box], after.total[box])
    : [
        makeFigure('Total', formatAmount(total[box]), formatShare(total[box], tree.total)),
        makeFigure('Self', formatAmount(self[box]), formatShare(self[box], tree.total)),
      ];
  return [
    makeButton('.link.close', () => update({ function: '' }), 'Close'),
    makeHeading(boxes[box].label, boxes[box]),
    ...figures,
    makeNeighbours('Callers', box, -1, weights, total[box]),
    makeNeighbours('Callees', box, 1, weights, total[box]),
  ];
}

/** @param {import('./tree.js').TreeNode} node */
function makeNodeDetails(node) {
  const { tree } = currentView();
  const choose = () => update({ function: String(node.box), tab: 'functions' });
  return [
    ...makeSummary(tree, node),
    node.box >= 0 && isFunction(boxes[node.box])
    && makeButton('.link', choose, 'Callers and callees'),
    ...makeWaitSections(tree.rows(node)),
  ];
}

const fillDetails = remember((
  /** @type {import('./tree.js').TreeNode} */ zoom,
  /** @type {string} */ chosen,
) => {
  const known = chosen !== '' && boxes[Number(chosen)];
  fill(byId('details'), known ? makeFunctionDetails(Number(chosen)) : makeNodeDetails(zoom));
  byId('details').scrollTop = 0;
});

/** @param {import('./view.js').View} view */
export function renderDetails({ zoom }) {
  fillDetails(zoom, state.function);
}
