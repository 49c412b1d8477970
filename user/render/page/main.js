// The page: every control changes the state, and every change renders the page from the state.
// mk/viewer.mk joins these modules into one script, so top-level names are unique among them
// and each import stands on one line.
import { renderGraph, setUpGraph } from './canvas.js';
import { systemIsDark } from './colors.js';
import { renderDetails } from './details.js';
import { setUpKeys } from './keys.js';
import { renderLegend } from './legend.js';
import { renderSearch, setUpSearch } from './search.js';
import { state, watchState } from './state.js';
import { renderTable } from './table.js';
import { renderThreads } from './threads.js';
import { renderToolbar, setUpToolbar } from './toolbar.js';
import { currentView } from './view.js';

function renderPage() {
  const view = currentView();
  renderToolbar(view);
  renderLegend(view);
  renderSearch(view);
  if (state.panel) {
    if (state.tab === 'threads') renderThreads();
    else renderTable(view);
    renderDetails(view);
  }
  // Last, since the others decide how much room it has.
  renderGraph();
}

setUpToolbar();
setUpSearch();
setUpGraph();
setUpKeys();
systemIsDark.addEventListener('change', renderPage);
watchState(renderPage);
