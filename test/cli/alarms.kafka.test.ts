import { join } from 'node:path';
import { expect, test } from 'vitest';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { describeOnKafka, newNamespace } from '../support/kafka.ts';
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
});
