import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { describeInBrowser, HOSTILE_NAME, openPage } from '../support/browser.ts';
import { crackle, scratchFolder } from '../support/command-line.ts';
import { describeOnKafka, newNamespace } from '../support/kafka.ts';

const FORMULA = '=1+1';

describeOnKafka("the gateway's dashboard", () => {
  describeInBrowser('in a browser', () => {
    test('shows a stopped source as stale, and its names stay text in the page and in CSV', async () => {
      const { start, flags } = newNamespace();
      const [wav, site, csv] = ['coupon.wav', 'site.yaml', 'events.csv'].map((name) =>
        join(scratchFolder(), name),
      );
      const sensors = { [HOSTILE_NAME]: { channel: 1 }, [FORMULA]: { channel: 2 } };
      writeFileSync(site, JSON.stringify({ assets: { coupon: { sensors } } }));
      await crackle('simulate', '--out', wav, '--duration', 30, '--no-failure');
      start('run', '--partitions', 1, '--metrics', 0);
      const gateway = start('gateway', '--partitions', 1, '--dashboard', 0, '--metrics', 0);
      const [, url] = await gateway.says(/Dashboard: (\S+)/);
      const page = await openPage(url);
      const source = start('publish', wav, '--site', site, '--pace');

      const row = page
        .getByRole('row')
        .filter({ has: page.getByRole('link', { name: HOSTILE_NAME, exact: true }) });
      await row.getByText('good').waitFor({ timeout: 60_000 });
      await source.stop('SIGKILL');
      await row.getByText(/stale \d+/).waitFor();
      expect(await page.locator('img').count()).toBe(0);

      const alarm = page.getByRole('row', { name: /health-silent/ });
      await alarm.getByRole('button', { name: 'Acknowledge' }).click();
      await alarm.getByText('acknowledged by local').waitFor();
      await row.click();
      await page.getByText('These figures are not live').waitFor();

      await crackle('export', 'events', '--out', csv, ...flags);
      const exported = parse(readFileSync(csv), { columns: true }).map(({ sensor }) => sensor);
      expect(new Set(exported)).toEqual(new Set([HOSTILE_NAME, `'${FORMULA}`]));
    });
  });
});
