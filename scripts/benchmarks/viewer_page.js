// Times the page in headless Chromium for viewer.py: node viewer_page.js FILE.html
import { pathToFileURL } from 'node:url';
import { launchBrowser, pointAt } from '../../tests/browser/harness.js';

const ZOOMS = 20;
// A browser that has just been started keeps the CPUs busy for a while with its own work.
const BROWSER_START_MS = 4000;

/** Runs in the page. A time ends in the first task after the next frame, when that is painted. */
function installTimers() {
  const painted = () => new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  });
  window.opened = new Promise((resolve) => {
    document.addEventListener('DOMContentLoaded', () => resolve(painted()));
  });
  window.addEventListener('click', (event) => {
    window.clicked = painted().then((end) => end - event.timeStamp);
  }, { capture: true });
}

/** Zooms to a box somewhere in the graph and out again; returns both times, or none on a miss. */
async function timeZoom(page, attempt) {
  await page.mouse.move(...await pointAt(page, (attempt * 0.618) % 1, 4 + attempt % 22));
  if (!await page.textContent('#status')) return [];
  // As a person does, who looks before clicking.
  await page.waitForTimeout(100);
  await page.mouse.down();
  await page.mouse.up();
  const inward = await page.evaluate(() => window.clicked);
  await page.click('#unzoom');
  return [inward, await page.evaluate(() => window.clicked)];
}

const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
await page.waitForTimeout(BROWSER_START_MS);
await page.addInitScript(installTimers);
await page.goto(pathToFileURL(process.argv[2]).href, { timeout: 120000 });
const openMs = await page.evaluate(() => window.opened);
const zoomMs = [];
for (let attempt = 1; zoomMs.length < 2 * ZOOMS && attempt < 20 * ZOOMS; attempt++) {
  zoomMs.push(...await timeZoom(page, attempt));
}
const frames = await page.evaluate(
  () => JSON.parse(document.getElementById('profile').textContent).cellCount);
console.log(JSON.stringify({ openMs, zoomMs, frames }));
await browser.close();
