/** Two simulated DAQs, which write files into folders by clocks of their own. */
import { mkdirSync, renameSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { Random } from '../../../src/signal/random.ts';
import { addHit, noise, quantised } from '../../../test/support/continuous-signals.ts';
import { saveNpz, saveWav } from '../../../test/support/recordings.ts';

/** The DAQ's time from one file to the next. It passes at once, so that an alarm's ten minutes take seconds. */
export const CYCLE_S = 240;

export interface Recording {
  /** Where it is, out of the publisher's sight. */
  readonly draft: string;
  readonly name: string;
  /** When it ended, by its DAQ's clock. */
  readonly endS: number;
  readonly breakS: number | null;
  /** The times of its triggered hits. */
  readonly hitsS: readonly number[];
}

export abstract class Daq {
  readonly folder: string;
  readonly source: string;
  clockS: number;
  /** The name of its latest file. */
  latest = '';
  /** The times of all the triggered hits that it has put in its folder. */
  readonly hitsS: number[] = [];
  protected readonly random: Random;
  readonly #drafts: string;
  #files = 0;

  constructor(root: string, source: string, clockS: number, random: Random) {
    this.source = source;
    this.folder = join(root, source);
    this.#drafts = join(root, `${source}.drafts`);
    this.clockS = clockS;
    this.random = random;
    for (const folder of [this.folder, this.#drafts]) mkdirSync(folder);
  }

  /** Records the next cycle. A break comes within 2 s of its end. */
  async record(breaks = false): Promise<Recording> {
    const name = `${String(++this.#files).padStart(5, '0')}${this.ending}`;
    const draft = join(this.#drafts, name);
    this.clockS += CYCLE_S;
    const recording = { draft, name, endS: this.clockS, ...(await this.save(draft, this.clockS, breaks)) };
    utimesSync(draft, recording.endS, recording.endS);
    return recording;
  }

  deliver({ draft, name, hitsS }: Recording, folder = this.folder): void {
    renameSync(draft, join(folder, name));
    this.latest = name;
    this.hitsS.push(...hitsS);
  }

  protected abstract readonly ending: string;
  protected abstract save(
    path: string,
    endS: number,
    breaks: boolean,
  ): Promise<Pick<Recording, 'breakS' | 'hitsS'>>;
}

/** One sensor's triggered hits of 45 to 55 dB, each with its date. A break has 110 dB. */
export class TriggeredDaq extends Daq {
  protected readonly ending = '.npz';

  protected async save(path: string, endS: number, breaks: boolean) {
    const { random } = this;
    const usualS = Array.from({ length: 23 }, (_, i) => endS - CYCLE_S + 10 * i + random.uniform(1, 9));
    const hitsS = [...usualS, endS - 2 + random.uniform(0, 0.1), endS];
    const breakS = breaks ? hitsS[usualS.length] : null;
    const hits = hitsS.map((timeS) => {
      const levelDb = timeS === breakS ? 110 : random.uniform(45, 55);
      return addHit(noise(1024, 3, random.below(2 ** 31)), 100, 10 ** (levelDb / 20));
    });
    await saveNpz(path, hits, { sample_rate_hz: 1e6, volts_per_count: 1e-6, time_s: hitsS });
    return { breakS, hitsS };
  }
}

const RATE_HZ = 100_000;
const WAVE_S = 3;

/** Three seconds of two sensors, with no date. Every file begins alike. A break saturates both, in the last second. */
export class ContinuousDaq extends Daq {
  protected readonly ending = '.wav';

  protected async save(path: string, endS: number, breaks: boolean) {
    const { random } = this;
    const breakAtS = WAVE_S - random.uniform(0.05, 0.2);
    const channels = [0, 1].map((channel) => {
      const signal = noise(WAVE_S * RATE_HZ, 20, random.below(2 ** 31));
      signal.set(noise(RATE_HZ / 10, 20, channel));
      for (let hit = 0; hit < 5; hit++)
        addHit(
          signal,
          Math.round((0.5 * hit + random.uniform(0.2, 0.6)) * RATE_HZ),
          random.uniform(600, 1500),
        );
      if (breaks) addHit(signal, Math.round(breakAtS * RATE_HZ) + 20 * channel, 500_000);
      return quantised(signal);
    });
    await saveWav(path, channels, RATE_HZ, 1e-6);
    return { breakS: breaks ? endS - WAVE_S + breakAtS : null, hitsS: [] };
  }
}
