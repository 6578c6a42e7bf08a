import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startCrackle } from '../support/background.ts';
import {
  describeInBrowser,
  figureOf,
  HOSTILE_NAME,
  openPage,
  placesOfColour,
  SEVERE_COLOUR,
} from '../support/browser.ts';
import { crackle, readJsonLines, scratchFolder } from '../support/command-line.ts';
import { servePlant, USERS } from '../support/dashboard.ts';
import { eventRecord } from '../support/events.ts';
import { hits } from '../support/history.ts';
import { damageRecord, stageRecord } from '../support/records.ts';

async function started(...args) {
  const process = startCrackle(...args);
  onTestFinished(() => process.stop('SIGKILL'));
  const [, url] = await process.says(/Dashboard: (\S+)/);
  return { ...process, page: await openPage(url) };
}

describeInBrowser('the dashboard', () => {
  test('shows the damage index and the stage, with the worst asset first', async () => {
    const { url, plant } = await servePlant();
    for (const [asset, index] of Object.entries({ fair: 2, worn: 44 })) {
      plant.add('damage', damageRecord(index, { asset }));
      plant.add('stages', stageRecord(index / 50, { asset }));
    }
    const page = await openPage(url);
    await expect
      .poll(() => page.locator('main').innerText())
      .toMatch(/worn\s+Damage index 44.*severe\s88%.*fair\s+Damage index 2.*minor\s96%/s);
  });

  test("shows the demo's alarm with its evidence, and takes the acknowledgement", async () => {
    const { page, says, stop } = await started('demo', '--stay');
    const [, rule] = await says(/Alarm at.*\n *[\d.]+ s +\w+ +(\S+)[\s\S]*in real time/);
    const alarm = page
      .getByRole('row')
      .filter({ has: page.getByRole('button', { name: rule, exact: true }) });
    await alarm.getByRole('button', { name: 'Acknowledge' }).click();
    await alarm.getByText('acknowledged by local').waitFor();

    await alarm.getByRole('button', { name: rule }).click();
    await page.getByRole('dialog').getByText('reconstruction').waitFor();
    await page.keyboard.press('Escape');

    await alarm.getByRole('link').click();
    for (const title of ['Detection', 'Markov chain', 'Diagnoses', 'Located sources'])
      await figureOf(page, title).waitFor();
    expect((await placesOfColour(figureOf(page, /^Amplitude/), SEVERE_COLOUR)).length).toBeGreaterThan(500);

    await page.getByRole('link', { name: 'Pipeline' }).click();
    await figureOf(page, 'Confusion matrix').waitFor();
    await expect.poll(() => page.getByRole('row', { name: /^fft/ }).innerText()).toMatch(/waveforms\s+[1-9]/);
    expect(await stop()).toBe(0);
  });

  test('of an embedded run stays up with what the run found', async () => {
    const [hits, out] = ['hits.npz', 'run'].map((name) => join(scratchFolder(), name));
    await crackle('simulate', '--out', hits, '--duration', 2);
    const { page, says, stop } = await started('run', '--input', hits, '--out', out, '--dashboard');
    await says(/stays up/);
    await page.getByRole('row', { name: /ended/ }).click();
    const count = readJsonLines(join(out, 'events.jsonl')).length;
    await page.getByRole('definition').getByText(`${count}`, { exact: true }).waitFor();
    expect(await stop()).toBe(0);
  });

  test('asks for the day that is chosen, and for the stretch that is zoomed to', async () => {
    const { url, add } = await servePlant();
    const noonUs = (day) => new Date(`2031-04-${day}T12:00`).getTime() * 1000;
    await add(...hits(10, { timeUs: noonUs('07'), runId: 'a' }).events);
    await add(...hits(1000, { timeUs: noonUs('08'), runId: 'b' }).events);
    await add(...hits(30, { timeUs: noonUs('09'), runId: 'c' }).events);
    const page = await openPage(url);
    await page.getByRole('link', { name: '1', exact: true }).click();
    const count = (text) => page.getByRole('definition').getByText(text, { exact: true }).waitFor();
    await count('1,040');
    await page.getByLabel('One day').fill('2031-04-07');
    await count('10');
    await page.getByRole('button', { name: 'Whole history' }).click();
    await count('1,040');

    const { x, y, width, height } = await figureOf(page, 'Activity').locator('.u-over').boundingBox();
    await page.mouse.move(x + 0.4 * width, y + height / 2);
    await page.mouse.down();
    await page.mouse.move(x + 0.6 * width, y + height / 2, { steps: 4 });
    await page.mouse.up();
    await count('1,000');
    await page.getByRole('img', { name: /^Events per 5.min/ }).waitFor();
    await page.getByRole('button', { name: 'Latest' }).click();
    await count('30');
  });

  test('tells empty from disconnected, and recovers by itself', async () => {
    const { url, plant, raise, close, serve } = await servePlant();
    const page = await openPage(url);
    await page.getByText('No sensor has reported yet').waitFor();
    plant.add('events', eventRecord());
    raise();
    const acknowledge = page.getByRole('button', { name: 'Acknowledge' });
    await acknowledge.waitFor();

    close();
    await page.getByRole('alert').getByText('Disconnected').waitFor();
    expect(await acknowledge.isDisabled()).toBe(true);
    await serve(Number(new URL(url).port));
    await page.getByRole('alert').waitFor({ state: 'detached' });
    expect(await acknowledge.isEnabled()).toBe(true);
  });

  test('takes a login and a shelf by keyboard, and keeps names as text', async () => {
    const { url, add, raise, commands } = await servePlant({ users: USERS });
    const name = { asset: `a ${HOSTILE_NAME}`, sensor: `${HOSTILE_NAME}?&#` };
    await add(eventRecord(name));
    raise(name, HOSTILE_NAME);
    const page = await openPage(url);
    await page.getByLabel('Name').fill('night-shift');
    await page.getByLabel('Password').fill('first secret');
    await page.keyboard.press('Enter');

    await page.getByRole('button', { name: 'Shelve' }).press('Enter');
    await page.getByLabel('Silence it for').press('ArrowDown');
    await page.getByLabel('Reason').fill('grinding nearby');
    await page.keyboard.press('Enter');
    await page.getByText('Shelved by night-shift').waitFor();
    expect(commands).toMatchObject([{ action: 'shelve', asset: name.asset, comment: 'grinding nearby' }]);
    expect(commands[0].untilUs - commands[0].timeUs).toBe(3600e6);

    await page.getByRole('link', { name: name.sensor, exact: true }).press('Enter');
    await page.getByRole('heading', { name: `${name.asset}, sensor ${name.sensor}` }).waitFor();
    await figureOf(page, 'Loudest events').getByRole('button').press('Enter');
    await figureOf(page, 'Waveform').waitFor();
    expect(await page.locator('img').count()).toBe(0);
  });
});
