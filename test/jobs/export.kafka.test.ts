import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { encodeRecord } from '../../src/runtime/codec.ts';
import { readRecordFile } from '../../src/storage/record-files.ts';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { collect } from '../support/drive.ts';
import { eventRecord } from '../support/events.ts';
import { describeOnKafka, eventually, newNamespace, opened } from '../support/kafka.ts';
import { readInput } from '../support/recordings.ts';

describeOnKafka('export', () => {
  const folder = scratchFolder();
  const hits = join(folder, 'hits.npz');
  const space = newNamespace();
  const exportTo = (name, topic) => tryCrackle('export', topic, '--out', join(folder, name), ...space.flags);
  let waveforms: Awaited<ReturnType<typeof readInput>>['waveforms'];
  beforeAll(async () => {
    await crackle('simulate', '--out', hits, '--duration', 2);
    ({ waveforms } = await readInput(hits));
    await space.publish(hits);
  });

  test('gives back what was published, without the markers', async () => {
    await exportTo('all.avro', 'waveforms');
    const exported = await collect(readRecordFile(join(folder, 'all.avro'), 'waveform'));
    expect(exported.map(encodeRecord)).toEqual(waveforms.map(encodeRecord));
  });

  test('of an empty topic is empty, and of an unknown one names those there are', async () => {
    expect(await space.exported('states')).toEqual([]);
    await exportTo('states.csv', 'states');
    expect(readFileSync(join(folder, 'states.csv'), 'utf8')).toMatch(/^[^\n]*eventId,modelId,state[^\n]*\n$/);
    expect(await exportTo('typo.csv', 'sates')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(
        /^error: .* no topic "sates". It has events, states, transitions, waveforms.\n$/,
      ),
    });
  });

  test('replaces its own earlier export of a topic, and no other file', async () => {
    expect((await exportTo('again.csv', 'waveforms')).code).toBe(0);
    expect((await exportTo('again.csv', 'waveforms')).code).toBe(0);
    expect((await exportTo('again.csv', 'states')).stderr).toMatch(/already exists/);
    appendFileSync(join(folder, 'again.csv'), 'my notes\n');
    expect((await exportTo('again.csv', 'waveforms')).stderr).toMatch(/already exists/);
  });

  test('takes a selection, and counts the messages that are no records', async () => {
    const producer = await opened(space.kafkajs.producer());
    const events = ['a', 'b'].map((asset) => eventRecord({ asset, eventId: asset, timeUs: 5e6 }));
    const values = [Buffer.from('junk'), ...events.map(encodeRecord), Buffer.from('junk')];
    await producer.send({
      topic: `${space.namespace}.events`,
      messages: values.map((value) => ({ partition: 0, value })),
    });
    for (const topic of ['events', 'hits']) {
      const out = join(folder, `selected-${topic}.jsonl`);
      const { stderr } = await tryCrackle(
        'export',
        topic,
        '--asset',
        'b',
        '--from',
        5,
        '--out',
        out,
        ...space.flags,
      );
      expect(readJsonLines(out)).toMatchObject([{ eventId: 'b' }]);
      expect(stderr).toMatch(/left out 2 messages that are not records. The first is .* offset 0/);
    }
  });

  test('leaves out transactions that are open or aborted', async () => {
    const own = newNamespace();
    await own.publish(hits);
    const producer = own.kafkajs.producer({
      transactionalId: own.namespace,
      maxInFlightRequests: 1,
      idempotent: true,
    });
    await producer.connect();
    onTestFinished(() => producer.disconnect());
    const send = async (asset) => {
      const transaction = await producer.transaction();
      const messages = [{ partition: 0, value: encodeRecord({ ...waveforms[0], asset }) }];
      await transaction.send({ topic: `${own.namespace}.waveforms`, messages });
      return transaction;
    };
    await (await send('aborted')).abort();
    await (await send('committed')).commit();
    await (await send('aborted')).abort();
    await send('open');
    await eventually(async () => {
      const assets = new Set((await own.exported('waveforms')).map(({ asset }) => asset));
      expect(assets).toEqual(new Set(['hits', 'committed']));
    });
  });
});
