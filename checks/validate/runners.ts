/** Real recordings give one event, state and diagnosis per hit, and the same records on both runners. */

import { join } from 'node:path';
import { startCrackle } from '../../test/support/background.ts';
import { crackle, readJsonLines, scratchFolder } from '../../test/support/command-line.ts';
import { differences } from '../../test/support/same-records.ts';
import { check, dataFiles, section } from '../lib/checks.ts';
import { kafkaFlags, startBroker } from '../lib/kafka.ts';
import { until } from '../lib/time.ts';

await using broker = await startBroker();
section('States: trained on every second CFRP coupon, run on the others');
await compare('states', dataFiles('cfrp', '.npz'), ['events', 'states', 'transitions', 'damage', 'alarms']);
section('Diagnoses: trained for 10 epochs on every second plate-depth file, run on the others');
await compare(
  'classifier',
  dataFiles('plate-depth', '.npz'),
  ['events', 'diagnoses', 'stages'],
  ['--epochs', '10'],
);

async function compare(
  kind: string,
  files: string[],
  topics: string[],
  training: string[] = [],
): Promise<void> {
  const [seen, unseen] = [0, 1].map((half) => files.filter((_, i) => i % 2 === half));
  const folder = scratchFolder();
  const model = join(folder, 'model');
  const onKafka = kafkaFlags({ brokers: broker.address, namespace: kind });
  await crackle('train', kind, ...seen, '--out', model, ...training);
  await crackle('run', '--model', model, '--input', ...unseen, '--out', folder);

  let hits = 0;
  for (const file of unseen) hits += JSON.parse(await crackle('inspect', file, '--json')).channels[0].records;

  const worker = startCrackle('run', '--model', model, ...onKafka);
  try {
    await worker.says(/Running/);
    await crackle('publish', ...unseen, ...onKafka);
    for (const topic of topics) {
      const embedded = readJsonLines(join(folder, `${topic}.jsonl`));
      const out = join(folder, `kafka-${topic}.jsonl`);
      await until(async () => {
        await crackle('export', topic, '--out', out, ...onKafka);
        return readJsonLines(out).length >= embedded.length;
      }, 120_000);

      if (topic === 'alarms') {
        const drifting = embedded.filter(({ rule }) => rule === 'drift').map(({ asset }) => asset);
        check('drift sounds', drifting.length > 0, drifting.join(', '));
      } else if (topic !== 'transitions' && topic !== 'damage') {
        const ids = new Set(embedded.map(({ eventId }) => eventId));
        check(
          `${topic}, one per hit`,
          embedded.length === hits && ids.size === hits,
          `${embedded.length} of ${hits}`,
        );
      }
      const different = differences(readJsonLines(out), embedded);
      check(`${topic}, equal on Kafka`, different.length === 0, different[0] ?? `${embedded.length} records`);
    }
  } finally {
    await worker.stop('SIGTERM');
  }
}
