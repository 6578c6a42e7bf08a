import { describe, expect, it } from 'vitest';
import { chunksOf } from '../support/continuous-signals.ts';
import { drive } from '../support/drive.ts';
import { testPlant } from '../support/plant.ts';

const declared = [
  { asset: 'blade', sensor: '1', noiseFloorDb: [20, 30] },
  { asset: 'blade', sensor: '2' },
];
const acknowledge = (rule, asset = 'blade') => ({
  action: 'acknowledge',
  asset,
  rule,
  by: 'shift-a',
  via: 'test',
});

function runningPlant(setting) {
  const world = testPlant(setting);
  const both = () => void ['1', '2'].map((sensor) => world.hear(sensor));
  world.pass(20, both);
  const qualities = () => world.plant.sensors.map(({ quality }) => quality);
  const message = (rule) => world.plant.alarms.find((alarm) => alarm.rule === rule).reason.message;
  return Object.assign(world, { both, qualities, message });
}

/** What a watched folder sends for a file of 2 s: the end of the last pause, progress, and a pause without an end. */
function sendFile(world, endMs) {
  const [fromUs, toUs] = [endMs * 1000 - 2e6, endMs * 1000];
  const pause = { kind: 'gap', reason: 'pause' };
  if (world.lastFileUs) world.hear('1', { ...pause, timeUs: world.lastFileUs, untilUs: fromUs });
  world.hear('1', { timeUs: fromUs + 1e6 });
  world.hear('1', { ...pause, timeUs: toUs, untilUs: null });
  world.lastFileUs = toUs;
}

describe('a clock', () => {
  const HOUR_MS = 3_600_000;
  const hearAhead = (world, aheadMs) => () => world.hear('1', { timeUs: (world.nowMs + aheadMs) * 1000 });

  it.each([
    [2 * HOUR_MS, '2 hours ahead'],
    [-HOUR_MS, '60 minutes behind'],
    [3650 * 24 * HOUR_MS, '3650 days ahead'],
  ])('that is %d ms out raises an alarm until it is set right', (aheadMs, text) => {
    const world = testPlant();
    world.pass(20, hearAhead(world, 0));
    world.pass(10, hearAhead(world, aheadMs));
    expect(world.plant.alarms).toMatchObject([{ reason: { message: expect.stringContaining(text) } }]);
    world.pass(6, hearAhead(world, 0));
    expect(world.changes).toEqual(['health-clock raised', 'health-clock cleared']);
  });

  it('that is a minute out, a backlog, and one late file raise nothing', () => {
    const world = testPlant();
    world.pass(20, hearAhead(world, 60_000));
    let behindMs = HOUR_MS;
    world.pass(20, () => {
      behindMs -= 90_000;
      hearAhead(world, -behindMs)();
    });
    for (const lateMs of [0, 0, 0, 5 * HOUR_MS, 0]) {
      sendFile(world, world.nowMs - lateMs);
      world.pass(60);
    }
    expect(world.changes).toEqual([]);
  });

  it('that is an hour slow shows from the third file of a folder at the latest', () => {
    const world = testPlant();
    for (let file = 0; file < 3; file++) {
      sendFile(world, world.nowMs - HOUR_MS);
      world.pass(60);
    }
    expect(world.changes).toEqual(['health-clock raised']);
  });

  it('that is set back leaves the rate of events right', () => {
    const world = testPlant();
    for (const [aheadMs, events] of [
      [HOUR_MS, 5],
      [0, 1],
    ]) {
      world.pass(120, () => {
        for (let i = 0; i < events; i++)
          world.hear('1', { kind: 'event', timeUs: (world.nowMs + aheadMs) * 1000 });
      });
    }
    expect(world.plant.sensors[0].eventsPerMinute).toBeCloseTo(120, -1);
  });
});

describe('sensors', () => {
  it('stay good for an hour without a hit', () => {
    const world = runningPlant({ declared });
    world.pass(3600, world.both);
    expect(world.qualities()).toEqual(['good', 'good']);
    expect(world.changes).toEqual([]);
  });

  it('are good from their first record, before the next check', () => {
    const world = runningPlant();
    world.hear('3');
    expect(world.qualities()).toEqual(['good', 'good', 'good']);
  });

  it('of a source that stops turn bad and raise one alarm within 7 s', () => {
    const world = runningPlant();
    world.pass(0.5, () => world.hear('2'));
    world.pass(7);
    expect(world.qualities()).toEqual(['silent', 'silent']);
    expect(world.message('health-silent')).toMatch(/Sensor 1 has sent nothing.*Sensor 2 has sent nothing/);
    world.pass(600);
    expect(world.changes).toEqual(['health-silent raised']);
    world.pass(6, world.both);
    expect(world.changes).toEqual(['health-silent raised', 'health-silent cleared']);
  });

  it('of a raw stream that hangs are missed as soon', () => {
    const world = runningPlant();
    for (const sensor of ['1', '2'])
      world.hear(sensor, { kind: 'gap', reason: 'pause', untilUs: world.nowMs * 1000 });
    world.pass(7);
    expect(world.changes).toEqual(['health-silent raised']);
  });

  it('that come and go raise one alarm', () => {
    const world = runningPlant();
    for (let cycle = 0; cycle < 20; cycle++) {
      world.pass(8);
      world.both();
    }
    expect(world.changes).toEqual(['health-silent raised']);
  });

  it('raise an acknowledged alarm again when another fails', async () => {
    const world = runningPlant();
    world.pass(10, () => world.hear('2'));
    await world.sender.submit(acknowledge('health-silent'));
    world.pass(60, () => world.hear('2'));
    world.pass(10);
    expect(world.changes).toEqual([
      'health-silent raised',
      'health-silent acknowledged',
      'health-silent raised',
    ]);
  });

  it('that are declared are missed when they never report, and others are not', () => {
    const world = testPlant({ declared });
    world.hear('spare');
    world.pass(8, () => world.hear('1'));
    expect(world.plant.alarms.map(({ reason }) => reason.message)).toEqual(['Sensor 2 has never reported.']);
  });

  it('flatline until the gap is closed, whatever progress comes', () => {
    const world = runningPlant();
    world.hear('1', { kind: 'gap', reason: 'flatline', untilUs: null });
    world.pass(2, world.both);
    expect(world.qualities()).toEqual(['flatline', 'good']);
    world.hear('1', { kind: 'gap', reason: 'flatline', untilUs: world.nowMs * 1000 });
    world.pass(6, world.both);
    expect(world.changes).toEqual(['health-flatline raised', 'health-flatline cleared']);
  });

  it.each([
    [19, ['health-noise-floor raised']],
    [25, []],
    [31, ['health-noise-floor raised']],
  ])('with a noise floor of %d dB are held to their commissioned range', (noiseFloorDb, changes) => {
    const world = runningPlant({ declared });
    world.pass(6, () => void ['1', '2'].map((sensor) => world.hear(sensor, { noiseFloorDb })));
    expect(world.changes).toEqual(changes);
  });

  it('may pause for as long as they announce', () => {
    const world = runningPlant();
    world.hear('1', { kind: 'gap', reason: 'pause', untilUs: (world.nowMs + 60_000) * 1000 });
    world.pass(60, () => world.hear('2'));
    expect([world.qualities()[0], world.changes]).toEqual(['paused', []]);
    world.pass(7, () => world.hear('2'));
    expect(world.changes).toEqual(['health-silent raised']);
  });

  it.each([20, 60, 1800])(
    'that send a file every %i s are good from the first, until files stop',
    (cycleS) => {
      const world = testPlant();
      const qualities = new Set();
      for (let file = 0; file < 4; file++) {
        sendFile(world, world.nowMs);
        world.pass(cycleS, () => void qualities.add(world.plant.sensors[0].quality));
      }
      expect([[...qualities], world.changes]).toEqual([['good'], []]);
      world.pass(cycleS / 2 + 7);
      expect([world.plant.sensors[0].quality, world.changes]).toEqual(['silent', ['health-silent raised']]);
    },
  );

  it('whose files end in constant samples are flat between them, until a live file comes', async () => {
    const world = testPlant();
    const [origin, startUs] = [{ asset: 'blade', sensor: '1', runId: 'run' }, world.nowMs * 1000];
    const { output } = await drive({ fft: {}, detect: {} }, [
      ...chunksOf(new Int16Array(2e6), { ...origin, startUs }),
      { kind: 'gap', ...origin, timeUs: startUs + 2e6, untilUs: null, reason: 'pause' },
    ]);
    for (const record of output) world.hear('1', record);
    world.pass(60);
    expect([world.plant.sensors[0].quality, world.changes]).toEqual(['flatline', ['health-flatline raised']]);
    sendFile(world, world.nowMs);
    world.pass(10);
    expect([world.plant.sensors[0].quality, world.changes.at(-1)]).toEqual([
      'good',
      'health-flatline cleared',
    ]);
  });

  it('show their rhythm in files that had piled up', () => {
    const world = testPlant();
    for (let minutes = 9; minutes >= 0; minutes--) sendFile(world, world.nowMs - minutes * 60_000);
    world.pass(90);
    expect(world.changes).toEqual([]);
    world.pass(7);
    expect(world.changes).toEqual(['health-silent raised']);
  });

  it('that stream in cycles are given their usual time, which one outage does not stretch', () => {
    const world = testPlant();
    const nextCycleAfter = (seconds) => {
      world.pass(seconds);
      world.hear('1', { kind: 'gap', reason: 'pause', untilUs: world.nowMs * 1000 + 1000 });
      world.hear('1');
    };
    world.hear('1');
    [60, 60, 3600, 60].forEach(nextCycleAfter);
    world.changes.length = 0;
    [55, 70, 60].forEach(nextCycleAfter);
    expect(world.changes).toEqual([]);
    world.pass(97);
    expect(world.changes).toEqual(['health-silent raised']);
  });

  it('alarm at the end of a live run, but not at the end of a recording', () => {
    const world = runningPlant();
    world.hear('1', { kind: 'end' });
    world.hear('1', { kind: 'end', asset: 'coupon', timeUs: 60e6 });
    world.pass(2, () => world.hear('2'));
    expect(world.qualities()).toEqual(['ended', 'good', 'ended']);
    expect(world.plant.alarms.map(({ asset }) => asset)).toEqual(['blade']);
  });

  it('of a replay show their quality and call nobody', () => {
    const world = runningPlant({ raisesAlarms: false });
    world.pass(60);
    expect([world.qualities(), world.changes]).toEqual([['silent', 'silent'], []]);
  });
});

describe('the pipeline', () => {
  it('raises one alarm for a lost broker, and none for the sensors behind it', async () => {
    const world = runningPlant();
    const answeredAtMs = world.nowMs;
    world.pass(60, () => ({ answeredAtMs, stalls: [] }));
    expect(world.qualities()).toEqual(['no-broker', 'no-broker']);
    await world.sender.submit(acknowledge('health-broker', ''));
    world.pass(3);
    world.pass(20, world.both);
    expect(world.changes).toEqual([
      'health-broker raised',
      'health-broker acknowledged',
      'health-broker cleared',
    ]);
  });

  it('raises one alarm for a stopped worker, and spoils only the assets that wait for it', () => {
    const world = runningPlant();
    const stalls = [
      { stage: 'the stage signal', sinceMs: world.nowMs + 1000, holds: (asset) => asset === 'blade' },
    ];
    world.pass(60, () => {
      world.hear('1', { asset: 'tower' });
      return { answeredAtMs: world.nowMs, stalls };
    });
    expect(world.qualities()).toEqual(['no-worker', 'no-worker', 'good']);
    expect(world.changes).toEqual(['health-worker raised']);
    expect(world.message('health-worker')).toContain('the stage signal');
  });

  it('tells of lost offsets until someone has acknowledged it', () => {
    const world = runningPlant();
    const loss = { atMs: world.nowMs, message: 'Retention removed offsets 0 to 9.' };
    world.pass(90, () => world.both() ?? { answeredAtMs: world.nowMs, stalls: [], loss });
    expect(world.plant.alarms).toMatchObject([{ state: 'returned', reason: { message: loss.message } }]);
  });

  it('blames no sensor after the gateway itself has stood still', () => {
    const world = runningPlant();
    world.nowMs += 30_000;
    world.pass(3);
    world.pass(20, world.both);
    expect(world.changes).toEqual([]);
  });
});
