/** What a file format has to deliver. `records.ts` turns it into the records of the waveforms topic. */
import { CrackleError } from '../errors.ts';
import type { Gap, Signal, Trigger } from '../records/generated.ts';
import type { Samples } from '../records/samples.ts';
import type { Reporter } from '../reporter.ts';

/** What the user supplies where a file lacks it. */
export interface InputOptions {
  sampleRateHz?: number;
  voltsPerCount?: number;
}

export type Scale = Omit<Signal, 'format' | 'samples'>;

/** A triggered record, or a stretch of a continuous signal. Its samples must not change afterwards. */
export interface Block {
  sensor: string;
  scale: Scale;
  /** NaN marks a missing sample. */
  samples: Samples;
  /** From the recording's start to the trigger, or to the first sample of a stretch. May have a fraction. */
  offsetUs: number;
  /** Present in a triggered record, with what the instrument says about it. */
  trigger?: Partial<Pick<Trigger, 'pretriggerSamples' | 'thresholdDb' | 'hdtUs' | 'pdtUs'>>;
  /** Why samples are absent before this stretch, if they are. The default is `missing`. */
  after?: Gap['reason'];
  load?: number;
  label?: string;
}

export interface Recording {
  readonly sensors: readonly string[];
  /** Whole microseconds from the epoch, or 0 when the recording has no date. */
  readonly startUs: number;
  /** In order of time, across sensors. Each call reads from the beginning. */
  blocks(): AsyncIterable<Block>;
}

/** Checks a file's headers and leaves nothing open. Messages need not name the file: the caller adds it. */
export type OpenRecording = (path: string, options: InputOptions, reporter: Reporter) => Promise<Recording>;

export function badInput(message: string): CrackleError {
  return new CrackleError('input', message);
}

/** A sound file that holds something else. In a folder it is passed over with a warning. */
export class NotARecording extends CrackleError {
  constructor(message: string) {
    super('input', message);
  }
}
