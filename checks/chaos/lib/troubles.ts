/** The dull ways in which a plant fails. Each delivers one break, and returns once its file is ready. */
import { closeSync, ftruncateSync, openSync, readFileSync, renameSync, utimesSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Random } from '../../../src/signal/random.ts';
import { CYCLE_S, type Daq, type Recording } from './daq.ts';
import type { Asset, Site } from './site.ts';

const HOUR_S = 3600;
const STALL_MS = 12_000;

export interface Scene {
  readonly site: Site;
  readonly asset: Asset;
  /** Either of the asset's DAQs, and the other. */
  readonly daq: Daq;
  readonly other: Daq;
  readonly random: Random;
}

export interface Break {
  /** By the clock of the DAQ that heard it. */
  readonly timeS: number | null;
  /** What the trouble goes on to do, once the break has been announced. */
  afterwards?(): unknown;
}

type Trouble = (scene: Scene) => Promise<Break>;

async function breakOn(daq: Daq): Promise<Break> {
  const recording = await daq.record(true);
  daq.deliver(recording);
  return { timeS: recording.breakS };
}

/** Records a cycle at another time, and leaves the clock as it was. */
async function recordAt(daq: Daq, aheadS: number, breaks: boolean): Promise<Recording> {
  const { clockS } = daq;
  daq.clockS += aheadS;
  const recording = await daq.record(breaks);
  daq.clockS = clockS;
  return recording;
}

const oneOf = <T>(random: Random, items: readonly T[]): T => items[random.below(items.length)];

export const LOCAL_TROUBLES: Record<string, Trouble> = {
  'a clock steps back'({ daq, random }) {
    daq.clockS -= oneOf(random, [CYCLE_S + 120, HOUR_S]);
    return breakOn(daq);
  },

  'a clock steps forward'({ daq, random }) {
    daq.clockS += oneOf(random, [120, HOUR_S]);
    return breakOn(daq);
  },

  async 'a file is dated ten years ahead'({ daq }) {
    daq.deliver(await recordAt(daq, 3650 * 24 * HOUR_S, false));
    await sleep(3000);
    return breakOn(daq);
  },

  async 'a file comes late'({ daq, random }) {
    const recording = await recordAt(daq, -random.uniform(1, 48) * HOUR_S, true);
    daq.deliver(recording);
    return { timeS: recording.breakS };
  },

  async 'a file is rewritten'({ asset: { continuous } }) {
    const recording = await continuous.record(true);
    continuous.deliver({ ...recording, name: continuous.latest });
    return { timeS: recording.breakS };
  },

  async 'a file is renamed'({ daq }) {
    const { timeS } = await breakOn(daq);
    const { folder, latest } = daq;
    return { timeS, afterwards: () => renameSync(join(folder, latest), join(folder, `seen-${latest}`)) };
  },

  async 'the copy of a preallocated file stalls'({ asset: { continuous } }) {
    const { draft, name, endS } = await continuous.record(true);
    const [bytes, path] = [readFileSync(draft), join(continuous.folder, name)];
    const half = bytes.length >> 1;
    const file = openSync(path, 'w');
    ftruncateSync(file, bytes.length);
    writeSync(file, bytes, 0, half, 0);
    await sleep(STALL_MS);
    writeSync(file, bytes, half, bytes.length - half, half);
    closeSync(file);
    utimesSync(path, endS, endS);
    // Its first half may have been dated by the time of the copy, before the file got its own.
    return { timeS: null };
  },

  async 'the other DAQ is dead'({ site, daq, other }) {
    await site.stop(other.source, 'SIGKILL');
    return { ...(await breakOn(daq)), afterwards: () => site.startPublisher(other).says(/Publishing/) };
  },

  async 'a folder vanishes'({ daq, random }) {
    const away = `${daq.folder}.away`;
    renameSync(daq.folder, away);
    const recording = await daq.record(true);
    daq.deliver(recording, away);
    await sleep(random.uniform(2000, 5000));
    renameSync(away, daq.folder);
    return { timeS: recording.breakS };
  },
};

/** The rule that some topologies add. It hears the same breaks as `loud-hit`. */
export const ADDED_RULE = 'second-opinion';
const added = (stage: string) => ({ [ADDED_RULE]: { operator: 'rule', watch: 'loud-hit', stage } });

const TOPOLOGIES = [
  {},
  added('states'),
  added('extra'),
  { 'loud-hit': { stage: 'rules' } },
  { lifecycle: { stage: 'alarms' }, ...added('signal') },
  { 'loud-hit': { stage: 'signal' }, surge: { stage: 'rules' }, lifecycle: { stage: 'rules' } },
];

/** These stop the worker, and the break comes while it is down. */
export const SITE_TROUBLES: Record<string, Trouble> = {
  async 'the offsets expire'({ site, daq }) {
    await site.stop('worker', 'SIGTERM');
    if ((await site.expireOffsets()) === 0) throw new Error('There was no group to expire.');
    const broken = await breakOn(daq);
    site.startWorker();
    return broken;
  },

  async 'the topology changes'({ site, daq, random }) {
    await site.stop('worker', 'SIGTERM');
    site.topology = oneOf(
      random,
      TOPOLOGIES.filter((one) => !isDeepStrictEqual(one, site.topology)),
    );
    const broken = await breakOn(daq);
    site.startWorker();
    return broken;
  },
};
