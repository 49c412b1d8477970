// Everything that the user has chosen. The URL's fragment holds what differs from the defaults.
import { has, profile } from './profile.js';

const defaults = {
  mode: 'wall', // or 'off', 'on'
  side: 'after', // or 'before': whose widths a difference shows
  icicle: profile.icicle,
  reversed: profile.reversed,
  heavy: false,
  kernel: true,
  wakers: true,
  idle: true,
  hide: '', // a list of reasons
  threads: '', // a list; empty for all
  zoom: '', // a list of steps from the root
  search: '',
  function: '', // the box whose callers and callees are shown
  tab: has.threads && profile.recorded ? 'threads' : 'functions',
  sort: 'self', // or 'total', 'name'
  flip: false, // sorts the other way
  panel: window.innerWidth >= 900,
  theme: '', // 'light', 'dark', or empty for the system's
};

/** @typedef {typeof defaults} State */

export const state = { ...defaults };
let onStateChange = () => {};

/** @param {string} list */
export function listItems(list) {
  return list ? list.split('.') : [];
}

/** @param {string} list @param {number} item */
export function toggleInList(list, item) {
  const items = new Set(listItems(list));
  if (!items.delete(String(item))) items.add(String(item));
  return [...items].join('.');
}

function readFragment() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [key, fallback] of Object.entries(defaults)) {
    const text = given.get(key);
    const value = typeof fallback === 'boolean' ? text === '1' : text;
    Object.assign(state, { [key]: text === null ? fallback : value });
  }
}

/** @param {boolean} newEntry Whether Back should undo this change. */
function writeFragment(newEntry) {
  const changed = new URLSearchParams();
  for (const [key, value] of Object.entries(state)) {
    if (value === defaults[/** @type {keyof State} */ (key)]) continue;
    changed.set(key, String(typeof value === 'boolean' ? Number(value) : value));
  }
  try {
    history[newEntry ? 'pushState' : 'replaceState'](null, '', `#${changed}`);
  } catch {
    // A sandboxed frame has no address to keep the view in; the page works without.
  }
}

/** @param {Partial<State>} change */
export function update(change) {
  const zoomed = change.zoom !== undefined && change.zoom !== state.zoom;
  Object.assign(state, change);
  onStateChange();
  writeFragment(zoomed);
}

/** @param {'icicle' | 'reversed' | 'heavy' | 'kernel' | 'wakers' | 'idle' | 'panel'} key */
export function toggle(key) {
  // A path from the root means nothing once the stacks are turned over.
  update({ [key]: !state[key], ...key === 'reversed' && { zoom: '' } });
}

/** Calls `render` now and after every change. @param {() => void} render */
export function watchState(render) {
  const load = () => {
    readFragment();
    render();
  };
  onStateChange = render;
  window.addEventListener('hashchange', load);
  load();
}
