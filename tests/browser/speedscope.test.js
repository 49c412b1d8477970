// Our speedscope JSON, opened by speedscope itself.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, useBrowser } from './harness.js';

const { open, draw } = useBrowser();
const RELEASE = join(ROOT, 'node_modules', 'speedscope', 'dist', 'release');
const WAITS = 'app;main;take;[lock] 3000000\napp;main;</script>"spin" 1000000\n';

test('speedscope shows our functions with their times', async () => {
  const page = await open(join(RELEASE, 'index.html'));
  await page.setInputFiles('input[type=file]', draw('speedscope.json', WAITS));
  await page.getByText('Sandwich').click();
  await page.getByText('[lock]').waitFor();
  const table = (await page.locator('table').allInnerTexts()).join(' ').replace(/\s+/g, ' ');
  assert.match(table, /4\.00s \(100%\) 0\.00ns \(<0\.01%\) main/);
  assert.match(table, /3\.00s \(75%\) 3\.00s \(75%\) \[lock\]/);
  assert.match(table, /1\.00s \(25%\) 1\.00s \(25%\) <\/script>"spin"/);
});

test('every field that its schema requires is there', () => {
  const read = (path) => JSON.parse(readFileSync(path, 'utf8'));
  const { definitions } = read(join(RELEASE, 'file-format-schema.json'));
  const file = read(draw('speedscope.json', ['a;b 1\n', 'a;c 0.5\n']));
  const missing = (object, type) => definitions[type].required.filter((key) => !(key in object));
  assert.deepEqual(missing(file, 'FileFormat.File'), []);
  assert.deepEqual(file.profiles.map(({ name, weights }) => [name, weights]),
    [['before', [1]], ['after', [0.5]]]);
  for (const profile of file.profiles) {
    assert.deepEqual(missing(profile, 'FileFormat.SampledProfile'), []);
  }
});
