// All stacks in two flat arrays: millions of frames as objects would take seconds to build.
import { Kind, boxes, profile } from './profile.js';

/**
 * Row N's boxes, root first, are cells[starts[N]] up to cells[starts[N + 1]].
 * @typedef {{starts: Uint32Array, cells: Uint32Array}} Stacks
 */

/** @returns {Stacks} */
function decodeStacks() {
  const coded = profile.stacks;
  const starts = new Uint32Array(profile.stackCount + 1);
  const cells = new Uint32Array(profile.cellCount);
  for (let row = 0, read = 0, written = 0; row < profile.stackCount; row++) {
    const previous = row ? starts[row - 1] : 0;
    const shared = coded[read++];
    for (let i = 0; i < shared; i++) cells[written++] = cells[previous + i];
    for (let own = coded[read++]; own; own--) cells[written++] = coded[read++];
    starts[row + 1] = written;
  }
  profile.stacks = [];
  return { starts, cells };
}

export const allStacks = decodeStacks();

/** @param {boolean} kernel @param {boolean} wakers @returns {Stacks} */
export function stacksWith(kernel, wakers) {
  if (kernel && wakers) return allStacks;
  const kept = Uint8Array.from(boxes, (box) => {
    const ofWaker = box.waker || box.label === '--';
    const ofKernel = box.kind === Kind.KERNEL || box.label === '-';
    return Number((wakers || !ofWaker) && (kernel || !ofKernel));
  });
  const starts = new Uint32Array(allStacks.starts.length);
  const cells = new Uint32Array(allStacks.cells.length);
  for (let row = 0, read = 0, written = 0; row + 1 < starts.length; row++) {
    for (; read < allStacks.starts[row + 1]; read++) {
      if (kept[allStacks.cells[read]]) cells[written++] = allStacks.cells[read];
    }
    starts[row + 1] = written;
  }
  return { starts, cells };
}

/** @param {Stacks} stacks @returns {Stacks} */
export function reverseStacks({ starts, cells }) {
  const turned = new Uint32Array(cells.length);
  for (let row = 0; row + 1 < starts.length; row++) {
    const mirror = starts[row] + starts[row + 1] - 1;
    for (let at = starts[row]; at < starts[row + 1]; at++) turned[at] = cells[mirror - at];
  }
  return { starts, cells: turned };
}

/**
 * Marks each row that has one of the marked boxes.
 * @param {Stacks} stacks
 * @param {Uint8Array} markedBoxes
 */
export function markRows({ starts, cells }, markedBoxes) {
  const marked = new Uint8Array(starts.length - 1);
  if (!markedBoxes.includes(1)) return marked;
  for (let row = 0; row < marked.length; row++) {
    let at = starts[row];
    while (at < starts[row + 1] && !markedBoxes[cells[at]]) at++;
    marked[row] = Number(at < starts[row + 1]);
  }
  return marked;
}

/**
 * @param {Uint32Array} rows
 * @param {Float64Array} weights
 * @param {ArrayLike<number>} [marks] If given, only rows that are marked count.
 */
export function sumRows(rows, weights, marks) {
  let sum = 0;
  for (let i = 0; i < rows.length; i++) if (!marks || marks[rows[i]]) sum += weights[rows[i]];
  return sum;
}
