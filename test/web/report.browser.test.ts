import { appendFileSync, cpSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import {
  describeInBrowser,
  figureOf,
  HOSTILE_NAME,
  openPage,
  placesOfColour,
  SEVERE_COLOUR,
} from '../support/browser.ts';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { commandsOf } from '../support/guide.ts';
import { saveWav } from '../support/recordings.ts';
import { damageRecord } from '../support/records.ts';

const folder = scratchFolder();
const [hits, states, classifier, run] = ['hits.npz', 'states', 'classifier', 'run'].map((name) =>
  join(folder, name),
);

async function openReport(of) {
  const out = join(scratchFolder(), 'report.html');
  await crackle('report', of, '--out', out);
  return openPage(pathToFileURL(out).href);
}

const titlesOf = (page) => page.getByRole('heading', { level: 3 }).allTextContents();

beforeAll(async () => {
  await crackle('simulate', '--out', hits, '--duration', 5);
  await crackle('train', 'states', hits, '--out', states, '--states', 2);
  await crackle('train', 'classifier', hits, '--out', classifier, '--epochs', 1);
  await crackle('run', '--model', states, classifier, '--input', hits, '--name', HOSTILE_NAME, '--out', run);
});

describeInBrowser('a report', () => {
  test("of a run has its figures and its models', and a name stays text", async () => {
    const page = await openReport(run);
    await page.getByRole('heading', { name: `${HOSTILE_NAME}, sensor 1` }).waitFor();
    expect(await page.locator('img').count()).toBe(0);
    expect(await titlesOf(page)).toEqual(
      expect.arrayContaining([
        'Amplitude',
        'Peak frequency',
        'Magnitude against peak frequency',
        'Accumulated frequency content',
        'Markov chain',
        'Diagnoses: severity',
        'Silhouette',
        'Confusion matrix',
      ]),
    );
    const { probabilities } = readJsonLines(join(run, 'transitions.jsonl')).at(-1);
    expect(await figureOf(page, 'Markov chain').innerText()).toContain(probabilities[0][0].toFixed(2));
    expect((await page.pdf()).length).toBeGreaterThan(50_000);
  });

  test('opens the event under a click, and one chosen by keyboard', async () => {
    const page = await openReport(run);
    const amplitude = figureOf(page, /^Amplitude/);
    await amplitude.scrollIntoViewIfNeeded();
    const [topmost] = await placesOfColour(amplitude, SEVERE_COLOUR);
    await page.mouse.click(topmost.x, topmost.y + 2);
    const dialog = page.getByRole('dialog');
    await dialog.getByText('reconstruction').waitFor();
    const records = readJsonLines(join(run, 'states.jsonl'));
    const severe = records.filter(({ state, severeFrom, flag }) => state === severeFrom && flag === 'ok');
    expect(await dialog.innerText()).toContain(Math.max(...severe.map((hit) => hit.amplitudeDb)).toFixed(1));

    await page.keyboard.press('Escape');
    await amplitude.getByRole('application').focus();
    for (const key of ['Home', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
    await dialog.getByText(`${(records[1].timeUs / 1e6).toFixed(3)} s`).waitFor();
  });

  test("of a model has the paper's figures", async () => {
    const titles = (await titlesOf(await openReport(states))).join('\n');
    expect(titles).toMatch(/Reconstruction\nSilhouette\nSpectrum of 0.*Training loss.*Held out/s);
  });

  test("comes of the lab guide's commands", async () => {
    const lab = scratchFolder();
    for (const name of ['first', 'second']) cpSync(hits, join(lab, 'recordings', `${name}.npz`));
    const paths = ['recordings/', 'model/', 'results/', 'report.html'].map((path) => [path, join(lab, path)]);
    for (const command of commandsOf('guides/lab-report.md', Object.fromEntries(paths)))
      await crackle(...command);
    const page = await openPage(pathToFileURL(join(lab, 'report.html')).href);
    await page.getByRole('heading', { name: 'second, sensor 1' }).waitFor();
    expect(await figureOf(page, 'Markov chain').count()).toBe(2);
  });

  test('puts the asset with the highest damage index first, and opens a folder without one', async () => {
    const lab = scratchFolder();
    for (const name of ['first', 'second']) cpSync(hits, join(lab, 'in', `${name}.npz`));
    const out = join(lab, 'out');
    await crackle('run', '--input', join(lab, 'in'), '--out', out);
    const summary = async () => figureOf(await openReport(out), 'Sensors, worst first').innerText();
    const records = [damageRecord(2, { asset: 'first' }), damageRecord(44, { asset: 'second' })];
    writeFileSync(join(out, 'damage.jsonl'), records.map((record) => JSON.stringify(record)).join('\n'));
    expect(await summary()).toMatch(/Damage index.*second\s+44\s.*first\s+2\s/s);

    for (const file of ['damage.jsonl', 'stages.jsonl']) rmSync(join(out, file));
    expect(await summary()).toMatch(/Asset\s+Sensor.*first.*second/s);
  });

  test('of a run with no model and no event says so', async () => {
    const [silence, out] = ['silence.wav', 'silent-run'].map((name) => join(folder, name));
    await saveWav(silence, [new Int16Array(50_000)], 1e6, 1e-6);
    await crackle('run', '--input', silence, '--out', out);
    const page = await openReport(out);
    await page.getByText('No events').waitFor();
    expect(await page.locator('main').innerText()).toMatch(/had no model/);
  });
});

test('what cannot be reported is refused with its cause, and leaves no file', async () => {
  const [cut, out] = ['cut', 'refused.html'].map((name) => join(folder, name));
  cpSync(run, cut, { recursive: true });
  appendFileSync(join(cut, 'states.jsonl'), '{"kind":"sta');
  expect((await tryCrackle('report', cut, '--out', out)).stderr).toMatch(
    /states.jsonl, line \d+, is damaged/,
  );
  expect((await tryCrackle('report', hits, '--out', out)).stderr).toMatch(/is not a folder/);
  expect((await tryCrackle('report', run, '--out', `${out}.pdf`)).stderr).toMatch(/must end in .html/);
  expect((await tryCrackle('report', run, '--sensor', 'l', '--out', out)).stderr).toMatch(
    /has no sensor "l". It has .*1/,
  );
  expect(existsSync(out)).toBe(false);
});
