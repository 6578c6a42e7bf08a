import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Partitioners } from 'kafkajs';
import { expect, test, vi } from 'vitest';
import { boardOnKafka } from '../../src/jobs/read-alarms.ts';
import { nextAlarm } from '../../src/models/alarm-lifecycle.ts';
import { encodeRecord } from '../../src/runtime/codec.ts';
import { withCluster } from '../../src/runtime/kafka/cluster.ts';
import { dataTopic, ensureTopics } from '../../src/runtime/kafka/topics.ts';
import { KafkaLog } from '../../src/views/log/kafka-log.ts';
import { scratchFolder } from '../support/command-line.ts';
import { hits } from '../support/history.ts';
import { describeOnKafka, eventually, newNamespace, opened } from '../support/kafka.ts';
import { conditionRecord } from '../support/plant.ts';

async function withTopics(...kinds) {
  const space = newNamespace();
  const plans = kinds.map((kind) => dataTopic(kind));
  await withCluster(space, (cluster) => ensureTopics(cluster, plans, 1));
  const producer = await opened(
    space.kafkajs.producer({ createPartitioner: Partitioners.DefaultPartitioner }),
  );
  const write = (topic, records) =>
    producer.send({
      topic: `${space.namespace}.${topic}`,
      messages: records.map((record) => ({ key: record.asset, value: encodeRecord(record) })),
    });
  return { ...space, write };
}

describeOnKafka("the gateway's history", () => {
  test('that cannot be written stops no alarm, and one that is damaged is set aside and rebuilt', async () => {
    const { start, write } = await withTopics('event', 'alarm');
    await write('events', hits(50).events);
    await write('alarms', [nextAlarm(undefined, conditionRecord())]);
    const data = scratchFolder();
    // A file in the place of a folder stops even root from writing.
    writeFileSync(join(data, 'waveforms'), '');
    const gateway = start('gateway', '--data', data, '--dashboard', 0, '--metrics', 0);
    const [, url] = await gateway.says(/Dashboard: (\S+)/);
    const get = (path) => fetch(`${url}/api/${path}`);
    const reasons = async () =>
      (await (await get('overview')).json()).alarms.map(({ reason }) => reason.message).join();
    await eventually(async () =>
      expect(await reasons()).toMatch(/Too many severe events.*is not being written/),
    );
    expect((await get('v1/summary?asset=coupon')).status).toBe(503);

    rmSync(join(data, 'history.duckdb.wal'), { force: true });
    writeFileSync(join(data, 'history.duckdb'), Buffer.alloc(20_000, 'not a database'));
    await gateway.says(/was damaged, and is rebuilt/);
    await eventually(async () =>
      expect(await (await get('v1/summary?asset=coupon')).json()).toMatchObject({ events: 50 }),
    );
  });
});

describeOnKafka('a command', () => {
  test('reads only as far back as its alarm', async () => {
    const space = await withTopics('condition', 'alarm');
    const alarmOf = (rule) => nextAlarm(undefined, conditionRecord({ rule }));
    await space.write('alarms', [alarmOf('old'), ...Array(5000).fill(alarmOf('chatter')), alarmOf('new')]);
    const reads = vi.spyOn(KafkaLog.prototype, 'readRanges');
    const messagesReadFor = async (rule) => {
      reads.mockClear();
      const has = ({ alarms }) => alarms.some((alarm) => alarm.rule === rule);
      expect(has(await withCluster(space, (cluster) => boardOnKafka(cluster, has)))).toBe(true);
      return reads.mock.calls
        .flatMap(([ranges]) => ranges)
        .reduce((sum, { start, end }) => sum + end - start, 0);
    };
    expect(await messagesReadFor('new')).toBe(2000);
    expect(await messagesReadFor('old')).toBe(2000 + 5002);
  });
});
