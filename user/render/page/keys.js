// Keyboard control. The list that "?" shows is in index.html.
import { moveCursor, zoomToCursor } from './canvas.js';
import { byId } from './dom.js';
import { zoomToMatch } from './search.js';
import { state, toggle, update } from './state.js';
import { showHelp, toggleTheme } from './toolbar.js';
import { currentView, zoomTo } from './view.js';

function focusSearch() {
  /** @type {HTMLInputElement} */ (byId('search')).select();
  byId('search').focus();
}

function stepBack() {
  if (state.function) update({ function: '' });
  else if (currentView().zoom.parent) update({ zoom: '' });
  else update({ search: '' });
}

function zoomOut() {
  const { parent } = currentView().zoom;
  if (parent) zoomTo(parent);
}

/** Does nothing where the page does not offer that button. @param {string} selector */
function press(selector) {
  const button = /** @type {HTMLElement} */ (document.querySelector(selector));
  if (!button.closest('[hidden]')) button.click();
}

/** @type {Record<string, (() => void) | undefined>} */
const KEY_ACTIONS = {
  'ArrowUp': () => moveCursor(state.icicle ? 'caller' : 'callee'),
  'ArrowDown': () => moveCursor(state.icicle ? 'callee' : 'caller'),
  'ArrowLeft': () => moveCursor('left'),
  'ArrowRight': () => moveCursor('right'),
  'Enter': zoomToCursor,
  'Backspace': zoomOut,
  'Escape': stepBack,
  '/': focusSearch,
  '?': showHelp,
  'n': () => zoomToMatch(1),
  'N': () => zoomToMatch(-1),
  '1': () => press('[data-value=wall]'),
  '2': () => press('[data-value=off]'),
  '3': () => press('[data-value=on]'),
  'i': () => toggle('icicle'),
  'r': () => press('#reversed'),
  's': () => press('#heavy'),
  'k': () => press('#kernel'),
  'w': () => press('#wakers'),
  'x': () => press('#idle'),
  'p': () => toggle('panel'),
  't': toggleTheme,
};

/** @param {KeyboardEvent} event */
function actionFor(event) {
  const target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey) return event.key === 'f' ? focusSearch : undefined;
  if (event.altKey || target.closest('input, dialog[open]')) return undefined;
  if (event.key === 'Enter' && target.closest('button, summary')) return undefined;
  return KEY_ACTIONS[event.key];
}

export function setUpKeys() {
  window.addEventListener('keydown', (event) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
