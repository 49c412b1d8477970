// What the colours mean. A reason's entry is also its switch.
import { changeColor, makeSwatch, toneOf } from './colors.js';
import { byId, fill, make, makeButton, remember, setPressed } from './dom.js';
import { formatDuration, formatShare } from './format.js';
import { Kind, Tone, boxes, columns, has, profile } from './profile.js';
import { allStacks, markRows, sumRows } from './stacks.js';
import { listItems, state, toggleInList, update } from './state.js';

/** @typedef {import('./tree.js').Tree} Tree */

const markerRows = ['[no stack]', '[truncated]'].map((label) => ({
  label,
  marks: markRows(allStacks, Uint8Array.from(boxes, (box) => Number(box.label === label))),
}));

/** @param {number} color @param {string} text */
function makeKey(color, text) {
  return make('span.key', makeSwatch(color), text);
}

/** @param {Uint32Array} rows @param {Float64Array} weights */
function makeReasonSwitches(rows, weights) {
  const times = profile.reasons.map(() => 0);
  for (const row of rows) times[columns.reason[row]] += weights[row];
  const whole = times.reduce((sum, time) => sum + time);
  const present = [...times.keys()].filter((id) => times[id]).sort((a, b) => times[b] - times[a]);
  return present.map((id) => {
    const { name, color } = profile.reasons[id];
    const others = [...times.keys()].filter((other) => other !== id).join('.');
    const button = makeButton('.reason',
      (event) => update({ hide: event.shiftKey ? others : toggleInList(state.hide, id) }),
      !profile.differential && makeSwatch(color), make('span', name),
      make('span.faint', formatShare(times[id], whole)));
    button.title = 'Click to hide or show; shift-click to show alone';
    return setPressed(button, !listItems(state.hide).includes(String(id)));
  });
}

/** @param {Tree} tree */
function makeColorKeys(tree) {
  if (profile.differential) {
    return [makeKey(changeColor(0, 1), 'more than before'), makeKey(changeColor(1, 1), 'unchanged'),
      makeKey(changeColor(1, 0), 'less than before')];
  }
  const { times } = tree.sums(tree.root);
  const rootTone = toneOf(times);
  const tone = rootTone === Tone.MIXED ? Tone.BLOCKED : rootTone;
  const example = (/** @type {number} */ kind, waker = false) =>
    boxes.find((box) => box.kind === kind && box.waker === waker);
  const examples = {
    user: example(Kind.USER),
    kernel: state.kernel && example(Kind.KERNEL),
    JIT: !profile.byState && example(Kind.JIT),
    inlined: !profile.byState && example(Kind.INLINED),
    waker: state.wakers && (example(Kind.KERNEL, true) ?? example(Kind.THREAD, true)),
  };
  const keys = Object.entries(examples).flatMap(
    ([text, box]) => (box ? [makeKey(box.colors[tone], text)] : []));
  if (profile.byState && times[Tone.RUNNING] && times[Tone.RUNNING] < tree.total) {
    keys.push(makeKey(profile.toneColors[Tone.MIXED], 'on and off the CPU'));
  }
  return keys.length > 1 || has.reasons
    ? keys
    : [make('span.key', 'Shades only tell names apart')];
}

/** @param {Tree} tree */
function makeDoubtKeys(tree) {
  const { estimated } = tree.sums(tree.root);
  const keys = markerRows.flatMap(({ label, marks }) => {
    const time = sumRows(tree.rows(tree.root), tree.weights, marks);
    const find = () => update({ search: state.search === label ? '' : label });
    return time
      ? [makeButton('.key', find, make('i.swatch.hatched.lost'),
          `${label.slice(1, -1)} ${formatShare(time, tree.total)}`)]
      : [];
  });
  if (!estimated) return keys;
  const key = make('span.key', make('i.swatch.hatched'),
    `estimated ${formatShare(estimated, tree.total)}`);
  key.title = 'Scaled up from a sample of short waits; --exact records them all.';
  if (profile.thresholdNs) {
    key.title += ` Waits of ${formatDuration(profile.thresholdNs)} or more were all measured.`;
  }
  return [key, ...keys];
}

const fillLegend = remember((/** @type {Tree} */ tree, /** @type {Uint32Array} */ candidates) => {
  byId('reasons').hidden = !has.reasons;
  if (has.reasons) fill(byId('reasons'), makeReasonSwitches(candidates, tree.weights));
  fill(byId('legend'), [...makeColorKeys(tree), ...makeDoubtKeys(tree)]);
});

/** @param {import('./view.js').View} view */
export function renderLegend({ tree, candidates }) {
  fillLegend(tree, candidates);
}
