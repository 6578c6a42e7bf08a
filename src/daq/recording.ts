/** What a file format has to deliver. `records.ts` turns it into the records of the waveforms topic. */
import { CrackleError } from '../errors.ts';
import type { Gap, Signal, Trigger } from '../records/generated.ts';
import type { Samples } from '../records/samples.ts';
import type { Reporter } from '../reporter.ts';

/** What the user supplies where a file lacks it. */
export interface InputOptions {
  sampleRateHz?: number;
  voltsPerCount?: number;
  /** Of the amplifiers between the sensor and the digitiser. */
  gainDb?: number;
  /** The arrays, columns or channels that are signals. */
  variables?: readonly string[];
  /** The column, channel or parametric input that is the load. */
  load?: string;
  /** What the rows and the columns of a matrix are. */
  axes?: (typeof AXES)[number];
  /** The site file, which names assets and sensors and gives their gains. */
  site?: string;
  /** Takes the place of the name that each source has from its file. */
  name?: string;
  /** Of dates that carry none: an IANA name, or an offset such as `+02:00`. By default the site file's, or else UTC. */
  timeZone?: string;
  /** Set by a caller that sees files as they are written. It tells apart the two hours that end summer time. */
  writtenMs?: number;
  /** Set by a caller that opens the parts of a recording one by one, and so misses none. */
  partByPart?: boolean;
  /** The rest describe raw binary. */
  sampleFormat?: (typeof SAMPLE_FORMATS)[number];
  bigEndian?: boolean;
  channels?: number;
  headerBytes?: number;
}

export const AXES = ['records,samples', 'samples,records', 'channels,samples', 'samples,channels'] as const;
export const SAMPLE_FORMATS = [
  'int8',
  'uint8',
  'int16',
  'uint16',
  'int24',
  'int32',
  'float32',
  'float64',
] as const;

/** Of a triggered record, which is held in memory whole. */
export const MAX_RECORD_SAMPLES = 2 ** 27;

export interface Scale extends Omit<Signal, 'format' | 'samples'> {
  /** The scale as it would be had the options given this gain. */
  withGain?(gainDb: number): Scale;
}

/** A triggered record, or a stretch of a continuous signal. Its samples must not change afterwards. */
export interface Block {
  sensor: string;
  scale: Scale;
  /** NaN marks a missing sample. */
  samples: Samples;
  /** From the recording's start to the trigger, or to the first sample of a stretch. May have a fraction. */
  offsetUs: number;
  /** Present in a triggered record, with what the instrument says about it. */
  trigger?: Partial<
    Pick<Trigger, 'pretriggerSamples' | 'thresholdDb' | 'hdtUs' | 'pdtUs' | 'sumsToLastCrossing'>
  >;
  /** Why samples are absent before this stretch, if they are. The default is `missing`. */
  after?: Gap['reason'];
  /** A live source has nothing more for now. */
  rests?: boolean;
  load?: number;
  label?: string;
}

export interface Recording {
  readonly sensors: readonly string[];
  /** Whole microseconds from the epoch, or 0 when the recording has no date. */
  readonly startUs: number;
  /** Whether the date carries no zone, so that `startUs` is the DAQ's own clock read as UTC. */
  readonly isLocalTime?: boolean;
  /** As the file names it. */
  readonly loadUnit?: string;
  /** The files that hold the samples, where those are not the ones that were given. */
  readonly files?: readonly string[];
  /** In order of time, across sensors. Each call reads from the beginning. */
  blocks(): AsyncIterable<Block>;
}

/** Checks the headers and leaves nothing open. Messages need not name `path`: the caller adds it. */
export type OpenRecording = (
  path: string,
  options: InputOptions,
  reporter: Reporter,
  /** The given files that make up the recording, by name. */
  parts: readonly string[],
) => Promise<Recording>;

/** What the module of a format exports. */
export interface Reader {
  open: OpenRecording;
  /** Where a recording spans files: the path that stands for the one that this file belongs to. */
  recordingOf?(path: string): string;
}

export function badInput(message: string): CrackleError {
  return new CrackleError('input', message);
}

/** A sound file that holds something else. In a folder it is passed over: in silence, if it is surely no signal. */
export class NotARecording extends CrackleError {
  readonly sure: boolean;

  constructor(message: string, { sure = false } = {}) {
    super('input', message);
    this.sure = sure;
  }
}
