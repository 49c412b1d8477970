// Runs offcpu-flame and opens what it wrote in headless Chromium.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { after, afterEach, before } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BUILD = process.env.OFFCPU_FLAME_BUILD ?? join(ROOT, 'build');
export const BINARY = process.env.OFFCPU_FLAME ?? join(BUILD, 'offcpu-flame');
const ROW_PX = 18;
const MARGIN_PX = 8;

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium')).find(existsSync);
  assert.ok(executablePath, 'chromium is not on PATH; install it, or set CHROMIUM');
  return chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking'],
  });
}

/** Starts a browser for one test file. A script error or a network request fails the test. */
export function useBrowser() {
  const folder = mkdtempSync(join(tmpdir(), 'offcpu-flame-browser-'));
  const problems = [];
  let browser;
  let files = 0;
  const path = (extension) => join(folder, `${files++}.${extension}`);

  before(async () => {
    browser = await launchBrowser();
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    assert.deepEqual(problems.splice(0), []);
  });
  after(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  async function open(file, options = {}) {
    const page = await browser.newPage({ viewport: { width: 1400, height: 800 }, ...options });
    page.on('pageerror', (error) => problems.push(error.stack));
    page.on('request', (request) => {
      if (!/^(file|data):/.test(request.url())) problems.push(`request for ${request.url()}`);
    });
    await page.goto(pathToFileURL(file).href);
    return page;
  }

  /** Runs `render` on one folded text, or `diff` on two. Returns the file that it wrote. */
  function draw(extension, texts, ...options) {
    const inputs = [texts].flat().map((text) => {
      const input = path('folded');
      writeFileSync(input, text);
      return input;
    });
    const output = path(extension);
    const command = inputs.length === 2 ? 'diff' : 'render';
    execFileSync(BINARY, [command, ...inputs, '-o', output, ...options], { stdio: 'pipe' });
    return output;
  }

  return { open, draw, path };
}

/** The point of the page's canvas that is so far across (0 to 1) and so deep. */
export async function pointAt(page, across, depth) {
  const extent = await page.locator('#extent').boundingBox();
  const icicle = await page.getAttribute('#icicle', 'aria-pressed') === 'true';
  const fromRoot = MARGIN_PX + (depth + 0.5) * ROW_PX;
  const fromTop = icicle ? fromRoot : extent.height - fromRoot;
  return [extent.x + across * extent.width, extent.y + fromTop];
}

/** Moves the mouse there, and returns the status line. */
export async function hoverAt(page, across, depth) {
  await page.mouse.move(...await pointAt(page, across, depth));
  return page.textContent('#status');
}

export async function clickAt(page, across, depth) {
  await page.mouse.click(...await pointAt(page, across, depth));
}

/** The canvas's [red, green, blue] there, above any label. */
export async function colorAt(page, across, depth) {
  const [x, y] = await pointAt(page, across, depth);
  return page.locator('#graph').evaluate((canvas, point) => {
    const { left, top } = canvas.getBoundingClientRect();
    const pixel = canvas.getContext('2d').getImageData(point.x - left, point.y - top, 1, 1);
    return [...pixel.data].slice(0, 3);
  }, { x, y: y - 7 });
}

/** The text of each element, with its parts separated by single spaces. */
export async function lines(page, selector) {
  return (await page.locator(selector).allInnerTexts()).map((text) => text.replace(/\s+/g, ' '));
}

export const HOSTILE_NAMES = [
  '</script><script>window.injected=1</script>',
  '<img src=x onerror="window.injected=1">',
  ']]>&amp \'quoted\' <!-- \\u0041 @PROFILE@',
  'operator() (int, 5%)',
];
