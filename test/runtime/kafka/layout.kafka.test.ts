import { join } from 'node:path';
import { expect, test } from 'vitest';
import { measureBacklogs } from '../../../src/gateway/kafka/backlogs.ts';
import { silent } from '../../../src/reporter.ts';
import { withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { RetentionGuard } from '../../../src/runtime/kafka/retention-guard.ts';
import { changingSite, counter, loudHit } from '../../support/changing-site.ts';
import { crackle, readJsonLines, scratchFolder } from '../../support/command-line.ts';
import { describeOnKafka, eventually } from '../../support/kafka.ts';
import { readInput } from '../../support/recordings.ts';
import { commandRecord } from '../../support/rule-inputs.ts';

const backlogsOf = async (site) =>
  (await withCluster(site, (cluster) => measureBacklogs(cluster, []))).filter(
    ({ stuckSinceMs }) => stuckSinceMs,
  );

describeOnKafka('when a topology changes', () => {
  test('added rules judge no history, but do judge a break from during the restart', async () => {
    const site = await changingSite();
    const base = { count: counter('main', 'counted'), loud: loudHit('main'), lifecycle: { stage: 'main' } };
    const before = await site.run({ ...base, back: loudHit('gone') });
    await site.publish('first', { breaks: true });
    const history = ['first back unacknowledged', 'first loud unacknowledged'];
    await eventually(async () => expect(await site.data('alarms')).toHaveLength(2));
    await before.stop();
    const without = await site.run(base);
    await site.publish('old', { breaks: true });
    await site.alarmed(...history, 'old loud unacknowledged');
    await site.counted('counted');
    await eventually(async () => expect(await backlogsOf(site)).toEqual([]));
    await without.stop();

    await site.publish('new', { breaks: true });
    const rules = {
      back: loudHit('gone'),
      beside: loudHit('main'),
      apart: loudHit('extra'),
      later: loudHit('main', 'counted'),
    };
    await site.run({ ...base, ...rules });
    // The counter passes on no end of a run, so `later` waits for the next run.
    await site.publish('new');
    const alarms = async () => (await site.data('alarms')).filter(({ active }) => active).slice(3);
    await eventually(async () =>
      expect((await alarms()).filter(({ asset }) => asset === 'new')).toHaveLength(5),
    );
    expect((await alarms()).map(({ asset, rule }) => `${asset} ${rule}`).sort()).toEqual(
      ['apart', 'back', 'beside', 'later', 'loud'].map((rule) => `new ${rule}`),
    );
    expect(
      (await site.data('conditions')).filter(({ asset, rule }) => asset === 'old' && rule !== 'loud'),
    ).toEqual([]);
  });

  test('operators keep their state and exact position as stages are merged, split and renamed', async () => {
    const site = await changingSite();
    const placed = (one, two, rule) => ({
      one: counter(one, 'ones'),
      two: counter(two, 'twos'),
      loud: loudHit(rule),
      lifecycle: {},
    });
    const both = () => Promise.all([site.counted('ones'), site.counted('twos')]);
    const raised = ['blade loud unacknowledged', 'tower loud unacknowledged'];
    await site.publish('blade', { breaks: true });
    let worker = await site.run(placed('a', 'b', 'a'), '--stage', 'a');
    await site.alarmed(raised[0]);
    await worker.stop();

    // Stage b has never run, so the two counters meet from different positions.
    await site.publish('tower', { breaks: true });
    worker = await site.run(placed('b', 'b', 'b'));
    await both();
    await site.alarmed(...raised);
    await worker.stop();

    await site.publish('hub');
    worker = await site.run(placed('a', 'c', 'a'), '--stage', 'a');
    await site.counted('ones');
    await worker.stop();
    await site.expire('a', 'b');

    await site.send('events', [commandRecord('reset', { asset: 'blade', rule: 'loud' })]);
    await site.publish('hub');
    await site.run(placed('a', 'a', 'c'));
    await both();
    await site.alarmed(...raised, 'blade loud returned');
    await eventually(async () => expect(await backlogsOf(site)).toEqual([]));
  });

  test('an operator stays with the earlier workers until they stop or freeze, and goes back to one that returns', async () => {
    const site = await changingSite();
    const placed = (stage) => ({
      stays: counter('a', 'ones'),
      moves: counter(stage, 'twos'),
      other: counter('b', 'threes'),
    });
    const publishAndCount = async () => {
      await site.publish('blade');
      await Promise.all(['ones', 'twos', 'threes'].map((topic) => site.counted(topic)));
    };
    const old = await site.run(placed('a'));
    await publishAndCount();
    const fresh = await site.run(placed('b'));
    await eventually(async () => expect((await fetch(`${fresh.url}/readyz`)).status).toBe(200));
    await publishAndCount();
    await Promise.all([old.stop(), publishAndCount()]);

    const returned = await site.run(placed('a'));
    await eventually(async () => expect((await fetch(`${returned.url}/readyz`)).status).toBe(200));
    await publishAndCount();
    fresh.signal('SIGSTOP');
    await publishAndCount();
    fresh.signal('SIGCONT');
    await fresh.says(/starts again from its last commit/);
    await publishAndCount();
  });

  test('a rule that moves in behind its neighbours meets each inhibit at its place in the stream', async () => {
    const site = await changingSite();
    const placed = (stage) => ({
      count: counter('a', 'counted'),
      loud: loudHit(stage),
      lifecycle: { stage: 'a' },
    });
    const command = (action, asset) =>
      site.send('events', [commandRecord(action, { asset, seconds: 3600 }, Date.now() / 1000)]);
    await command('inhibit', 'wet');
    await site.publish('blade', { breaks: true });
    let worker = await site.run(placed('b'));
    await site.alarmed('blade loud unacknowledged');
    await worker.stop();

    await site.publish('wet', { breaks: true });
    await site.send('events', [commandRecord('release', { asset: 'wet' }, Date.now() / 1000)]);
    await site.publish('tower', { breaks: true });
    await command('inhibit', 'tower');
    await site.publish('hub');
    worker = await site.run(placed('b'), '--stage', 'a');
    await site.counted('counted');
    await worker.stop();
    await site.run(placed('a'));
    await site.alarmed('blade loud unacknowledged', 'tower loud unacknowledged');
  });

  test('a rule added in a new stage knows the inhibits that stand', async () => {
    const site = await changingSite();
    const base = { count: counter('main', 'counted') };
    await site.send('events', [commandRecord('inhibit', { asset: 'wet', seconds: 3600 }, Date.now() / 1000)]);
    await site.publish('hub');
    const worker = await site.run(base);
    await site.counted('counted');
    await worker.stop();
    await site.publish('wet', { breaks: true });
    await site.publish('dry', { breaks: true });
    await site.run({ ...base, loud: loudHit('extra'), lifecycle: {} });
    await site.alarmed('dry loud unacknowledged');
  });

  test('lifecycle, brought back, announces what tripped while it was away', async () => {
    const site = await changingSite();
    const rule = { loud: loudHit('main') };
    await (await site.run({ ...rule, lifecycle: {} })).stop();
    const without = await site.run(rule);
    await site.publish('blade', { breaks: true });
    await eventually(async () => expect((await site.data('conditions')).at(-1)?.active).toBe(true));
    await without.stop();
    await site.run({ ...rule, lifecycle: {} });
    await site.alarmed('blade loud unacknowledged');
  });

  test('a stage that only its own workers know is taken to be down, and misses nothing', async () => {
    const site = await changingSite();
    const main = { one: counter('main', 'ones') };
    const extra = { ...main, two: counter('extra', 'twos') };
    await (await site.run(extra, '--stage', 'extra')).stop();
    await site.publish('blade');
    await site.run(main);
    await site.counted('ones');
    await site.run(extra, '--stage', 'extra');
    await site.counted('twos');
  });

  test('fusing a topic first works off what waits in it, and unfusing repeats none of that', async () => {
    const site = await changingSite();
    const [coupon, out] = ['coupon.wav', 'run'].map((name) => join(scratchFolder(), name));
    await crackle('simulate', '--out', coupon, '--duration', 1.5, '--sensors', 1);
    await crackle('run', '--input', coupon, '--out', out);
    const expected = readJsonLines(join(out, 'events.jsonl')).map(({ eventId }) => eventId);
    const { records } = await readInput(coupon);
    const third = (part) => records.slice((part * records.length) / 3, ((part + 1) * records.length) / 3);
    const workedOff = () =>
      eventually(async () =>
        expect((await backlogsOf(site)).map(({ topic }) => topic)).not.toContain('waveforms'),
      );
    const apart = { fft: { stage: 'signal' }, detect: { stage: 'detection' } };

    let worker = await site.run(apart, '--stage', 'signal');
    await site.send('waveforms', third(0));
    await workedOff();
    await worker.stop();
    await site.send('waveforms', third(1));
    worker = await site.run({ operators: { fft: {}, detect: {} }, fuse: ['spectra'] });
    await workedOff();
    await worker.stop();
    await site.send('waveforms', third(2));
    await site.run(apart);

    await eventually(async () => expect((await site.data('events')).at(-1)?.kind).toBe('end'));
    expect(expected.length).toBeGreaterThan(20);
    expect((await site.data('events')).flatMap(({ eventId }) => eventId ?? [])).toEqual(expected);

    // The stage `signal` has left its offset behind in `spectra`, which must not hold a publisher back.
    const reporter = { ...silent, warn: (message) => expect.fail(message) };
    await eventually(() =>
      withCluster(site, (cluster) => new RetentionGuard(cluster, 1, reporter, 3).after(1)),
    );
  });
});
