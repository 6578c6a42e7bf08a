import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigResourceTypes, Partitioners } from 'kafkajs';
import { beforeAll, expect, test } from 'vitest';
import { silent } from '../../../src/reporter.ts';
import { decodeRecord, encodeRecord } from '../../../src/runtime/codec.ts';
import { withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { partitionOf } from '../../../src/runtime/kafka/partitioner.ts';
import { RetentionGuard } from '../../../src/runtime/kafka/retention-guard.ts';
import { crackle, scratchFolder, tryCrackle } from '../../support/command-line.ts';
import { describeOnKafka, eventually, newNamespace, opened } from '../../support/kafka.ts';
import { readInput } from '../../support/recordings.ts';

/** Numbers the waveforms, and changes its state before it throws. */
const FRAGILE_OPERATOR = `export default {
  reads: 'waveform', writes: 'waveform', stateVersion: 1,
  settings: { safeParse: (data) => ({ success: true, data }) },
  process: (records, { state }) => records.map((record) => {
    state.set('count', (state.get('count') ?? 0) + 1);
    if (record.label === 'poison') throw new TypeError('poisoned');
    return { ...record, load: state.get('count') };
  }),
};`;
const FRAGILE_TOPOLOGY = `
extends: composite
operators:
  fragile: { operator: ./fragile.mjs, writes: counted }
`;

describeOnKafka('a namespace', () => {
  const hits = join(scratchFolder(), 'hits.npz');
  let waveforms: Awaited<ReturnType<typeof readInput>>['waveforms'];
  beforeAll(async () => {
    await crackle('simulate', '--out', hits, '--duration', 2);
    ({ waveforms } = await readInput(hits));
  });

  test('is made once by processes that race, with short raw topics and compacted changelogs', async () => {
    const space = newNamespace();
    await Promise.all([space.startWorker(), space.startWorker(), space.publish(hits)]);
    const admin = await opened(space.kafkajs.admin());
    const settingsOf = async (topic) => {
      const resource = { type: ConfigResourceTypes.TOPIC, name: `${space.namespace}.${topic}` };
      const [{ configEntries }] = (await admin.describeConfigs({ resources: [resource] })).resources;
      return Object.fromEntries(
        configEntries.map(({ configName, configValue }) => [configName, configValue]),
      );
    };
    expect(await settingsOf('waveforms')).toMatchObject({
      'retention.ms': '86400000',
      'retention.bytes': '4294967296',
      'message.timestamp.type': 'LogAppendTime',
    });
    expect(await settingsOf('events')).toMatchObject({ 'retention.ms': '31536000000' });
    expect(await settingsOf('changelog.states')).toMatchObject({ 'cleanup.policy': 'compact' });
    expect(await space.atLeast('events', waveforms.length)).toHaveLength(waveforms.length);
  });

  test('works on topics in each of the codecs that Kafka has', async () => {
    const space = newNamespace();
    const codecs = { waveforms: 'zstd', spectra: 'snappy', events: 'lz4', 'dead-letters': 'gzip' };
    const admin = await opened(space.kafkajs.admin());
    await admin.createTopics({
      topics: Object.entries(codecs).map(([name, value]) => ({
        topic: `${space.namespace}.${name}`,
        numPartitions: 1,
        configEntries: [{ name: 'compression.type', value }],
      })),
    });
    await space.publish(hits);
    const producer = await opened(space.kafkajs.producer());
    await producer.send({ topic: `${space.namespace}.waveforms`, messages: [{ value: 'no record' }] });
    await space.startWorker('--stage', 'signal');
    expect(await space.atLeast('events', waveforms.length)).toHaveLength(waveforms.length);
    expect(await space.atLeast('dead-letters', 1)).toHaveLength(1);
    expect(await space.allRecords('spectra')).not.toEqual([]);
  });

  test('is refused once its partition count has changed, even on every topic', async () => {
    const space = newNamespace();
    await space.publish(hits, '--partitions', 2);
    expect((await tryCrackle('run', '--partitions', 3, ...space.flags)).stderr).toMatch(
      /has 2 partitions, not 3/,
    );

    const admin = await opened(space.kafkajs.admin());
    const topics = (await admin.listTopics()).filter((topic) => topic.startsWith(space.namespace));
    await admin.createPartitions({ topicPartitions: topics.map((topic) => ({ topic, count: 4 })) });
    for (const command of [['run'], ['publish', hits]]) {
      const { code, stderr } = await tryCrackle(...command, ...space.flags);
      expect([code, stderr]).toEqual([
        1,
        expect.stringMatching(/^error: .*waveforms has 4 partitions, not 2/),
      ]);
    }
  });

  test('takes waveforms from kafkajs, gives it events, and sets aside what is no waveform', async () => {
    const space = newNamespace();
    const worker = await space.startWorker();
    const producer = await opened(
      space.kafkajs.producer({ createPartitioner: Partitioners.DefaultPartitioner }),
    );
    const values = waveforms.map(encodeRecord);
    const stranger = encodeRecord({ kind: 'changelog', version: 1, state: Buffer.alloc(0) });
    values.splice(1, 0, Buffer.from('{"volts": [1, 2]}'), values[0].subarray(0, 100), stranger, null);
    const messages = values.map((value) => ({ key: 'hits', value }));
    await producer.send({ topic: `${space.namespace}.waveforms`, messages });

    const consumer = await opened(
      space.kafkajs.consumer({ groupId: `${space.namespace}-scada`, maxWaitTimeInMs: 100 }),
    );
    await consumer.subscribe({ topic: `${space.namespace}.events`, fromBeginning: true });
    const seen = [];
    await consumer.run({
      eachMessage: async ({ partition, message }) => {
        seen.push([partition, String(message.key), decodeRecord(message.value).timeUs]);
      },
    });
    const partition = partitionOf('hits', 6);
    await eventually(() => expect(seen).toEqual(waveforms.map(({ timeUs }) => [partition, 'hits', timeUs])));

    const origin = { reason: 'undecodable', topic: `${space.namespace}.waveforms`, partition, key: 'hits' };
    expect(await space.exported('dead-letters')).toMatchObject(
      [1, 2, 3, 4].map((offset) => ({ ...origin, offset })),
    );
    expect(await worker.metric('crackle_dead_letters_total')).toBe(4);
  });

  test('sets aside absurd records and those that make an operator throw, and loses no other', async () => {
    const space = newNamespace();
    const folder = scratchFolder();
    writeFileSync(join(folder, 'fragile.mjs'), FRAGILE_OPERATOR);
    writeFileSync(join(folder, 'fragile.yaml'), FRAGILE_TOPOLOGY);
    const worker = await space.startWorker('--topology', join(folder, 'fragile.yaml'));
    const [good] = waveforms;
    const absurd = [
      { sampleRateHz: 0 },
      { sampleRateHz: Number.NaN },
      { voltsPerCount: Number.POSITIVE_INFINITY },
      { samples: Buffer.alloc(3) },
    ].map((signal, n) => ({ ...good, sensor: `absurd-${n}`, signal: { ...good.signal, ...signal } }));
    const records = waveforms.map((waveform, n) =>
      n === 5 || n === 20 ? { ...waveform, label: 'poison' } : waveform,
    );
    const producer = await opened(space.kafkajs.producer());
    const messages = [...records, ...absurd].map((record) => ({ partition: 0, value: encodeRecord(record) }));
    await producer.send({ topic: `${space.namespace}.waveforms`, messages });

    const letters = await space.atLeast('dead-letters', 6);
    expect(letters.filter(({ message }) => /poisoned/.test(message))).toMatchObject([
      { offset: 5 },
      { offset: 20 },
    ]);
    expect(letters.filter(({ operator }) => operator === 'fft')).toHaveLength(4);
    const counted = await space.atLeast('counted', messages.length - 2);
    expect(counted.map(({ load }) => load)).toEqual(counted.map((_, n) => n + 1));
    expect(await space.atLeast('events', waveforms.length - 2)).toHaveLength(waveforms.length - 2);
    expect(await worker.stop()).toBe(0);
  });

  test('tells of offsets that retention removed before they were read', async () => {
    const space = newNamespace();
    await space.publish(hits);
    const admin = await opened(space.kafkajs.admin());
    const partitions = [{ partition: partitionOf('hits', 6), offset: '10' }];
    await admin.fetchTopicOffsets(`${space.namespace}.waveforms`);
    await admin.deleteTopicRecords({ topic: `${space.namespace}.waveforms`, partitions });

    const worker = await space.startWorker();
    await worker.says(/warning: .* Retention removed offsets 0 to 9 before they were read/);
    expect(await space.exported('dead-letters')).toMatchObject([{ reason: 'expired', offset: 0 }]);
  });

  test('holds a publisher back until a worker has read what the byte cap would remove', async () => {
    const space = newNamespace();
    await space.publish(hits);
    await withCluster(space, async (cluster) => {
      const warnings = [];
      const reporter = { ...silent, warn: (message) => warnings.push(message) };
      let hasRoom = false;
      const waiting = new RetentionGuard(cluster, 6, reporter, 20_000).after(2000).then(() => {
        hasRoom = true;
      });
      await eventually(() =>
        expect(warnings).toEqual([expect.stringMatching(/waveforms partition \d is nearly full/)]),
      );
      expect(hasRoom).toBe(false);
      await space.startWorker();
      await waiting;
    });
    expect(await space.exported('events')).not.toEqual([]);
  });
});
