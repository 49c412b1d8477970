// The SVG's script, driven by a real mouse.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { HOSTILE_NAMES, useBrowser } from './harness.js';

const { open, draw } = useBrowser();
const LONG_NAME = 'a_function_whose_name_does_not_fit_until_zoomed';
const STACKS = 'main;parse;lex 30\nmain;parse;parse;lex 10\nmain;run;work 59\n'
  + `main;zz;${LONG_NAME} 1\n`;

function box(page, name) {
  const has = page.locator(`title:text-matches("^${name} ")`);
  return page.locator('#frames > g').filter({ has });
}

async function widthOf(page, name) {
  return Math.round(await box(page, name).first().locator('rect').getAttribute('width'));
}

async function search(page, pattern) {
  page.once('dialog', (dialog) => dialog.accept(pattern));
  await page.click('#search');
  return page.textContent('#matched');
}

test('hover shows name, amount and share', async () => {
  const page = await open(draw('svg', STACKS));
  await box(page, 'work').hover();
  assert.equal(await page.textContent('#details'), 'work (59 samples, 59.00%)');
});

for (const options of [[], ['--inverted']]) {
  test(`a click zooms and Reset Zoom undoes it ${options}`, async () => {
    const page = await open(draw('svg', STACKS, ...options));
    const labels = () => page.locator('#frames text:not(:empty)').allTextContents();
    const unzoomed = await labels();
    assert.ok(await page.isHidden('#unzoom'));

    await box(page, 'parse').first().click();
    assert.deepEqual([await widthOf(page, 'main'), await widthOf(page, 'lex')], [1180, 885]);
    assert.ok(await box(page, 'run').isHidden());

    await page.click('#unzoom');
    assert.equal(await widthOf(page, 'parse'), 472);
    assert.ok(await box(page, 'run').isVisible());
    assert.deepEqual(await labels(), unzoomed);
  });
}

test('zooming labels a box that had no room', async () => {
  const page = await open(draw('svg', STACKS));
  await box(page, 'zz').click();
  assert.equal(await box(page, LONG_NAME).locator('text').textContent(), LONG_NAME);
});

test('search counts recursion once, and can be reset', async () => {
  const page = await open(draw('svg', STACKS));
  assert.equal(await search(page, '^(parse|lex)$'), 'Matched: 40.0%');
  assert.equal(await page.locator('.match').count(), 4);
  await page.click('#search');
  assert.equal(await page.locator('.match').count(), 0);
});

test('search owns up to boxes that were left out', async () => {
  const page = await open(draw('svg', STACKS, '--minwidth', '5%'));
  assert.match(await search(page, 'zz'), /^Matched: 0.0% \(without boxes too narrow/);
});

test('a reason is searched for as it is written', async () => {
  const page = await open(draw('svg', 'app;wait;[lock] 25\napp;clock;[sleep] 75\n'));
  assert.equal(await search(page, '[lock]'), 'Matched: 25.0%');
});

test('vanished paths are no part of the matched share', async () => {
  const page = await open(draw('svg', ['main;old 50\nmain;kept 50\n', 'main;kept 50\n']));
  assert.equal(await search(page, 'main'), 'Matched: 100.0%');
});

test('labels and tooltips need no script, and no dead button shows', async () => {
  const page = await open(draw('svg', STACKS), { javaScriptEnabled: false });
  assert.ok(await page.locator('#frames text', { hasText: 'work' }).isVisible());
  assert.ok(await page.isHidden('#search'));
});

test('hostile names stay text, also after a zoom', async () => {
  const page = await open(draw('svg', `${HOSTILE_NAMES.join(';')} 1\n`));
  await page.locator('#frames > g').last().click();
  assert.deepEqual(await page.locator('#frames text').allTextContents(), ['all', ...HOSTILE_NAMES]);
  assert.equal(await page.evaluate(() => window.injected), undefined);
});
