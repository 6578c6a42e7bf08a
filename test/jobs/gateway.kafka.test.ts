import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Partitioners } from 'kafkajs';
import { expect, it, onTestFinished } from 'vitest';
import { readCheckpoint } from '../../src/gateway/kafka/checkpoint.ts';
import { nextAlarm } from '../../src/models/alarm-lifecycle.ts';
import { commandOf } from '../../src/records/commands.ts';
import { progressAt } from '../../src/records/progress.ts';
import { encodeRecord } from '../../src/runtime/codec.ts';
import { withCluster } from '../../src/runtime/kafka/cluster.ts';
import { startCrackle } from '../support/background.ts';
import { scratchFolder } from '../support/command-line.ts';
import { describeOnKafka, eventually, newNamespace } from '../support/kafka.ts';
import { conditionRecord } from '../support/plant.ts';
import { damageRecord, stageRecord, stateRecord } from '../support/records.ts';

const GOOD = 1;
const NO_WORKER = 8;
const NO_BROKER = 9;

async function startGateway(space, ...args) {
  const gateway = space.start('gateway', '--partitions', 1, '--dashboard', 0, '--metrics', 0, ...args);
  await gateway.says(/serves the namespace/);
  const metrics = async () => (await fetch(gateway.output().match(/Metrics: (\S+)/)[1])).text();
  /** The value of the first series that has all of these in its name and labels. */
  const read = async (...parts) => {
    const line = (await metrics())
      .split('\n')
      .find((line) => line[0] !== '#' && parts.every((part) => line.includes(part)));
    return line && Number(line.split(' ').at(-1));
  };
  return {
    ...gateway,
    read,
    shows: (value, ...parts) => eventually(async () => expect(await read(...parts)).toBe(value)),
  };
}

async function writerTo({ kafkajs, namespace }) {
  const producer = kafkajs.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  return (topic, ...records) =>
    producer.send({
      topic: `${namespace}.${topic}`,
      messages: records.map((record) => ({
        key: record.asset,
        value: Buffer.isBuffer(record) ? record : encodeRecord(record),
      })),
    });
}

const checkpointOf = (space) => withCluster(space, readCheckpoint);

const changesIn = async (space) =>
  (await space.exported('alarms')).map(({ rule, change }) => `${rule} ${change}`);

describeOnKafka('the gateway', () => {
  it('comes back from a kill with its alarms, takes up what it missed, and announces nothing again', async () => {
    const space = newNamespace();
    const first = await startGateway(space);
    const write = await writerTo(space);
    await write('states', stateRecord({ asset: 'blade', state: 1 }));
    await write('alarms', Buffer.from('not a record'), nextAlarm(undefined, conditionRecord()));
    await write('events', progressAt({ asset: 'blade', sensor: '1', runId: 'run', timeUs: 0 }));
    await space.atLeast('alarms', 2);
    await first.stop('SIGKILL');

    const request = {
      action: 'acknowledge',
      asset: 'blade',
      rule: 'health-silent',
      by: 'shift-a',
      via: 'test',
    };
    await write('conditions', commandOf(request, Date.now() * 1000));
    const second = await startGateway(space);
    expect(second.output()).not.toContain('stands by');
    expect(await second.read('alarm_firing', 'drift')).toBe(1);
    expect(await second.read('asset_alarms_state', 'health-silent')).toBe(2);
    await write('events', progressAt({ asset: 'blade', sensor: '1', runId: 'run', timeUs: 1e6 }));
    await second.shows(1, 'sensor_state{');

    const expired = {
      reason: 'expired',
      message: 'Retention removed offsets 0 to 9.',
      stage: 'signal',
      topic: 'waveforms',
    };
    await write('dead-letters', {
      kind: 'dead_letter',
      ...expired,
      operator: null,
      partition: 0,
      offset: 0,
      key: null,
      appendTimeUs: 0,
      value: null,
    });
    await second.shows(1, 'alarm_info', 'health-data-lost', expired.message);
    expect(await second.stop()).toBe(0);
    expect(await changesIn(space)).toEqual([
      'drift raised',
      'health-silent raised',
      'health-silent acknowledged',
      'health-data-lost raised',
    ]);
  });

  it('follows the damage index and the stages, which export writes too', async () => {
    const space = newNamespace();
    const gateway = await startGateway(space);
    const write = await writerTo(space);
    const progress = progressAt({ asset: 'coupon', sensor: '1', runId: 'run', timeUs: 0 });
    await write('damage', damageRecord(3), progress, damageRecord(44));
    await write('stages', stageRecord(0.75));
    await write('events', progress);
    await gateway.shows(0.75, 'sensor_stages_probability_of', 'severe');
    await gateway.shows(44, 'site_damage_index');
    expect(await space.exported('damage')).toEqual([damageRecord(3), damageRecord(44)]);
    expect(await space.exported('stages')).toEqual([stageRecord(0.75)]);
  });

  it('skips what is too much to catch up on, and shows no value that this leaves in doubt', async () => {
    const space = newNamespace();
    const first = await startGateway(space);
    const write = await writerTo(space);
    await write('states', stateRecord({ sensor: 'quiet' }));
    await write('events', progressAt({ asset: 'coupon', sensor: 'quiet', runId: 'run', timeUs: 0 }));
    await first.shows(0, 'sensor_state{');
    await first.stop();

    await write('states', stateRecord({ sensor: 'quiet', state: 1 }));
    const flood = Array(12_001).fill(encodeRecord(stateRecord({ sensor: 'busy', state: 1 })));
    for (let batch = 0; batch < 10; batch++) await write('states', ...flood);
    const second = await startGateway(space);
    const alive = ['quiet', 'busy'].map((sensor) =>
      progressAt({ asset: 'coupon', sensor, runId: 'run', timeUs: 1e6 }),
    );
    await write('events', ...alive);
    await second.shows(1, 'sensor_state{', 'busy');
    await second.shows(GOOD, 'sensor_quality', 'quiet');
    expect(await second.read('sensor_state{', 'quiet')).toBeUndefined();
  });

  it('stands by for another, takes over when that freezes, and is not undone when it wakes', async () => {
    const space = newNamespace();
    const alarmsOf = async (gateway) => {
      const answer = await fetch(`${gateway.output().match(/Dashboard: (\S+)/)[1]}/api/v1/alarms`);
      return JSON.stringify(await answer.json());
    };
    const first = await startGateway(space, '--data', scratchFolder());
    const second = space.start('gateway', '--dashboard', 0, '--metrics', 0, '--data', scratchFolder());
    await second.says(/stands by/);
    const write = await writerTo(space);
    const heard = (asset) => write('events', progressAt({ asset, sensor: '1', runId: 'run', timeUs: 0 }));
    await heard('blade');
    await eventually(async () => expect(await alarmsOf(second)).toContain('health-silent'));
    expect(second.output()).not.toMatch(/Metrics:|serves the namespace/);

    first.signal('SIGSTOP');
    await second.says(/serves the namespace/);
    await heard('tower');
    await eventually(async () => expect((await checkpointOf(space)).slots.blocks).toContain('["tower"]'));
    first.signal('SIGCONT');
    await first.says(/has taken over[\s\S]*stands by/);
    await space.atLeast('alarms', 2);

    expect(await second.stop()).toBe(0);
    await first.says(/stands by[\s\S]*serves the namespace/);
    expect(await first.stop()).toBe(0);
    const alarms = (await space.exported('alarms')).filter(({ rule }) => rule === 'health-silent');
    expect(alarms.map(({ asset, change }) => `${asset} ${change}`)).toEqual(['blade raised', 'tower raised']);
  });

  it('serves no SCADA protocol for a replay', async () => {
    const space = newNamespace();
    const admin = space.kafkajs.admin();
    await admin.createTopics({ topics: [{ topic: `${space.namespace}.replay` }], waitForLeaders: false });
    await eventually(() => admin.fetchTopicMetadata({ topics: [`${space.namespace}.replay`] }));
    await admin.disconnect();
    const gateway = await startGateway(space, '--opcua', 0, '--modbus', 0);
    expect(gateway.output()).toContain('is a replay');
    expect(gateway.output()).not.toMatch(/Metrics:|Modbus:|OPC UA:/);
  });

  it('raises one alarm for a stopped worker and one for a lost broker, and recovers from both', async () => {
    const data = scratchFolder();
    const startBroker = async (port) => {
      const broker = startCrackle('broker', '--port', port, '--data', join(data, 'kafka'));
      onTestFinished(() => broker.stop());
      return { ...broker, port: (await broker.says(/127\.0\.0\.1:(\d+)/))[1] };
    };
    const broker = await startBroker(0);
    const space = newNamespace(`127.0.0.1:${broker.port}`);
    const worker = await space.startWorker('--partitions', 1);
    await worker.says(/Stage signal is running/);
    const gateway = await startGateway(space);
    const noise = Int16Array.from({ length: 170 * 100_000 }, (_, at) => 100 * Math.sin(at * at));
    writeFileSync(join(data, 'blade.raw'), noise);
    const format = [
      '--sample-rate',
      100_000,
      '--sample-format',
      'int16',
      '--channels',
      1,
      '--volts-per-count',
      1e-7,
    ];
    space.start('publish', join(data, 'blade.raw'), ...format, '--pace');
    await gateway.shows(GOOD, 'sensor_quality');

    await worker.stop('SIGKILL');
    await gateway.shows(1, 'alarm_firing', 'health-worker');
    expect(await gateway.read('sensor_quality')).toBe(NO_WORKER);
    await space.startWorker();
    await gateway.shows(0, 'alarms_active', 'health-worker');

    await broker.stop();
    await gateway.shows(1, 'alarm_firing', 'health-broker');
    expect(await gateway.read('sensor_quality')).toBe(NO_BROKER);
    await startBroker(broker.port);
    await gateway.shows(0, 'alarms_active', 'health-broker');
    await gateway.shows(GOOD, 'sensor_quality');
    await space.atLeast('alarms', 4);
    expect(await changesIn(space)).toEqual([
      'health-worker raised',
      'health-worker cleared',
      'health-broker raised',
      'health-broker cleared',
    ]);
  }, 240_000);
});
