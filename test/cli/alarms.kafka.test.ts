import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigResourceTypes } from 'kafkajs';
import { expect, test } from 'vitest';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { describeOnKafka, eventually, newNamespace, opened } from '../support/kafka.ts';
import { saveCoupon } from '../support/rule-inputs.ts';

describeOnKafka('alarms on Kafka', () => {
  test("equal the embedded run's, obey commands across a restart, and stay quiet on an inhibited asset", async () => {
    const { flags, startWorker, publish, atLeast, exported } = newNamespace();
    const alarms = (...args) => crackle('alarms', ...args, ...flags);
    const folder = scratchFolder();
    const [coupon, wet, out] = ['coupon.npz', 'wet.npz', 'out'].map((name) => join(folder, name));
    for (const path of [coupon, wet]) await saveCoupon(path, [...Array(20).fill(100), 20_000]);
    await crackle('run', '--input', coupon, '--out', out);

    const worker = await startWorker();
    await publish(coupon);
    expect(await atLeast('alarms', 1)).toEqual(readJsonLines(join(out, 'alarms.jsonl')));
    await alarms('inhibit', 'wet', '--for', '1h', '--comment', 'rain');
    await worker.stop('SIGTERM');

    await publish(wet);
    await alarms('acknowledge', 'coupon', 'loud-hit', '--by', 'night shift');
    await startWorker();
    expect((await atLeast('alarms', 2))[1]).toMatchObject({
      state: 'acknowledged',
      acknowledgedBy: 'night shift',
    });
    expect((await atLeast('events', 42)).filter(({ inhibited }) => inhibited)).toHaveLength(21);
    expect(await alarms('list')).toMatch(/acknowledged +night shift[\s\S]*wet is inhibited until .*: rain/);
    expect((await tryCrackle('alarms', 'ack', 'wet', 'loud-hit', ...flags)).stderr).toContain(
      'has no alarm "loud-hit"',
    );

    await alarms('reset', 'coupon', 'loud-hit');
    expect((await atLeast('alarms', 3)).map(({ state }) => state)).toEqual([
      'unacknowledged',
      'acknowledged',
      'normal',
    ]);
    expect(await exported('dead-letters')).toEqual([]);
  });

  test('stay quiet for just the time of an inhibit, with no gateway, a late worker and a DAQ that is hours ahead', async () => {
    const { flags, startWorker, publish, atLeast, allRecords } = newNamespace();
    const [wet, dry] = [0, 1].map(() => join(scratchFolder(), 'blade.npz'));
    const aheadS = Date.now() / 1000 + 7200;
    await saveCoupon(wet, [...Array(20).fill(100), 25_000], aheadS);
    await saveCoupon(dry, [...Array(20).fill(100), 20_000], aheadS + 30);
    await (await startWorker()).stop('SIGTERM');
    await crackle('alarms', 'inhibit', 'blade', '--for', '6s', ...flags);
    await publish(wet);
    const [{ untilUs }] = await allRecords('conditions');
    await sleep(untilUs / 1000 - Date.now());
    await publish(dry);

    await startWorker();
    const events = await atLeast('events', 42);
    expect(events.map(({ inhibited }) => inhibited)).toEqual(
      [true, false].flatMap((is) => Array(21).fill(is)),
    );
    expect(await atLeast('alarms', 1)).toMatchObject([{ timeUs: events.at(-1).timeUs }]);
  });

  test('are never inhibited unseen: a command that one topic refuses is in neither, and the gateway ends one in both', async () => {
    const { flags, namespace, kafkajs, start, startWorker, allRecords } = newNamespace();
    await (await startWorker()).stop('SIGTERM');
    const admin = await opened(kafkajs.admin());
    const configEntries = [{ name: 'max.message.bytes', value: '500' }];
    await admin.alterConfigs({
      resources: [{ type: ConfigResourceTypes.TOPIC, name: `${namespace}.conditions`, configEntries }],
    });
    const inhibit = (comment) =>
      tryCrackle('alarms', 'inhibit', 'blade', '--for', '2s', '--comment', comment, ...flags);
    expect((await inhibit('refused '.repeat(100))).code).toBe(1);
    expect((await inhibit('rain')).code).toBe(0);

    start('gateway', '--dashboard', 0, '--metrics', 0);
    for (const topic of ['waveforms', 'conditions']) {
      await eventually(async () =>
        expect(await allRecords(topic)).toMatchObject([{ comment: 'rain' }, { action: 'release' }]),
      );
    }
  });

  test('clear when their rule has left the topology and is retired', async () => {
    const { flags, startWorker, publish, atLeast } = newNamespace();
    const [coupon, topology] = ['coupon.npz', 'site.yaml'].map((name) => join(scratchFolder(), name));
    await saveCoupon(coupon, [...Array(20).fill(100), 20_000]);
    writeFileSync(topology, 'extends: composite\noperators: { loud-hit: false }\n');
    const worker = await startWorker();
    await publish(coupon);
    await atLeast('alarms', 1);
    await worker.stop('SIGTERM');

    await startWorker('--topology', topology);
    const retire = (...args) => tryCrackle('alarms', 'retire', 'loud-hit', ...args, ...flags);
    expect((await retire()).stderr).toContain('composite still has "loud-hit"');
    expect((await retire('--topology', topology)).stdout).toContain('Retired loud-hit on 1 sensors');
    expect((await atLeast('alarms', 2))[1]).toMatchObject({ active: false, state: 'returned' });
    expect(await crackle('alarms', 'rules', ...flags)).not.toContain('loud-hit');
  });

  test('are not armed without a model, and learn nothing from inhibited events that were detected at the DAQ', async () => {
    const { flags, startWorker, publish, atLeast, exported, allRecords } = newNamespace();
    const [dry, wet, model] = ['dry.npz', 'wet.npz', 'model'].map((name) => join(scratchFolder(), name));
    for (const out of [dry, wet]) await crackle('simulate', '--out', out, '--duration', 3);
    await crackle('train', 'states', dry, '--out', model);
    const statuses = async () =>
      JSON.parse(await crackle('alarms', 'rules', '--json', ...flags)).map(
        ({ asset, rule, status }) => `${asset} ${rule} ${status}`,
      );
    await startWorker('--model', model);
    await crackle('alarms', 'inhibit', 'wet', '--for', '1h', ...flags);
    await eventually(async () => expect(await allRecords('events')).toMatchObject([{ action: 'inhibit' }]));
    await publish(wet, dry, '--detect');
    const events = await exported('events');
    await atLeast('states', events.length);
    await eventually(async () => expect(await statuses()).toContain('dry novel-share armed'));

    const scored = await crackle('evaluate', '--model', model, '--json', ...flags);
    expect(JSON.parse(scored).events).toBe(events.length / 2);
    expect(new Set((await exported('transitions')).map(({ asset }) => asset))).toEqual(new Set(['dry']));
    expect((await statuses()).filter((line) => line.startsWith('wet'))).toEqual([]);

    await crackle('model', 'rollback', ...flags);
    await crackle('simulate', '--out', dry, '--duration', 3, '--seed', 2, '--force');
    await publish(dry);
    await eventually(async () => expect(await statuses()).toContain('dry novel-share no_model'));
  });
});
