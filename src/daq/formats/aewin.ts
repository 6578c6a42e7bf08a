/** AEwin's text exports: a file for each hit, or for each piece of a stream. Those of one test are one recording. */
import { statSync } from 'node:fs';
import { basename, dirname, extname, join, win32 } from 'node:path';
import { CrackleError } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import { epochUsOf } from '../dates.ts';
import { mergeByTime } from '../merge.ts';
import { type Block, badInput, type InputOptions, type OpenRecording } from '../recording.ts';
import { scaleOf } from '../scale.ts';
import { layoutOf } from '../text/layout.ts';
import { firstLines, wholeLines } from '../text/lines.ts';
import { columnOf, numberRows } from '../text/number-rows.ts';
import { spacingOf } from '../time-axis.ts';
import { rateOf, secondsIn, voltsIn } from '../units.ts';

interface Export {
  path: string;
  /** The path that stands for its test. */
  recording: string;
  channel: string;
  startUs?: number;
  /** Of a hit. */
  offsetUs?: number;
  /** Of a piece of a stream. */
  firstSample?: number;
  samples?: number;
  intervalS?: number;
  voltsPerUnit: number;
  secondsPerUnit: number;
  gainDb?: number;
  trigger: Block['trigger'];
}

const HEADER_BYTES = 2048;
const MAX_FILE_SAMPLES = 2 ** 24;
/** test_channel_hit_microseconds. A name that ends in a year is a date. */
const HIT_NAME = /^(.+)_(\d{1,3})_\d+_(?!(?:19|20)\d\d$)(\d{3,})$/;

/** What a file's header and name say, if it is such an export. */
export async function describeExport(path: string): Promise<Export | undefined> {
  const lines = await firstLines(path, HEADER_BYTES).catch(() => []);
  const text = (key: string): string | undefined =>
    new RegExp(`^[\\s"]*${key}[ \\t]*(?:\\([^)\\n]*\\))?[ \\t]*:[ \\t,;"]*(.*)$`, 'im')
      .exec(lines.join('\n'))?.[1]
      .replace(/[\s,;"]+$/, '');
  const number = (key: string): number | undefined => {
    const digits = /^[-+]?\d+([.,]\d+)?(e[-+]?\d+)?/i.exec(text(key) ?? '')?.[0];
    return digits === undefined ? undefined : Number(digits.replace(',', '.'));
  };
  const stem = basename(path, extname(path));
  const [, test, channel, microseconds] = HIT_NAME.exec(stem) ?? [];
  const headed =
    text('SOURCE FILE NAME') ?? text('NUMBER OF DATA POINTS PER WAVEFORM') ?? text('TIME OF TEST');
  // Without a header, only the name tells, and a row of headings above several columns says otherwise.
  const plain = !lines.some((line) => /^[^,;\t]*[a-df-z][^,;\t]*[,;\t]+[^,;\t]*[a-df-z]/i.test(line));
  if (headed === undefined && !(test && plain)) return undefined;

  const source = win32.parse(text('SOURCE FILE NAME') ?? '');
  const piece = /^(\d+)(?:\s*\((\d+))?/.exec(text('NUMBER OF SAMPLES STORED IN THIS FILE') ?? '');
  const streamed = piece !== null || source.ext.toLowerCase() === '.wfs';
  const namedUs = microseconds === undefined ? undefined : Number(microseconds);
  return {
    path,
    recording: join(
      dirname(path),
      `${(streamed ? source.name : test) || source.name || stem.replace(/(_\d+){1,2}$/, '')}.aewin`,
    ),
    channel: `${number('CHANNEL(?: NUMBER)?') ?? Number(channel ?? 1)}`,
    startUs: epochUsOf(`${text('DATE')} ${text('TIME')}`),
    offsetUs: timeOfTestUs(text('TIME OF TEST')) ?? namedUs,
    firstSample: streamed ? Number(piece?.[2] ?? 0) : undefined,
    samples: piece ? Number(piece[1]) : number('NUMBER OF DATA POINTS PER WAVEFORM'),
    intervalS: number('SAMPLE INTERVAL'),
    voltsPerUnit: voltsIn(text('SIGNAL UNITS')) ?? 1,
    secondsPerUnit: secondsIn(text('TIME UNITS')) ?? 1,
    gainDb: number('PRE-?AMP\\w* GAIN'),
    trigger: {
      thresholdDb: number('THRESHOLD'),
      hdtUs: number('HDT'),
      pdtUs: number('PDT'),
      sumsToLastCrossing: true,
    },
  };
}

/** Seconds, or days, hours, minutes and seconds. */
function timeOfTestUs(text = ''): number | undefined {
  const parts = text
    .replace(',', '.')
    .split(/[\s:]+/)
    .map(Number)
    .reverse();
  const seconds = parts.reduce((sum, part, i) => sum + part * [1, 60, 3600, 86_400][i], 0);
  return text !== '' && Number.isFinite(seconds) ? seconds * 1e6 : undefined;
}

export const openExports: OpenRecording = async (_, options, reporter, parts) => {
  const exports: Export[] = [];
  for (const path of parts) {
    const one = await describeExport(path);
    if (one) exports.push(one);
  }
  // Hits without a time come a second apart.
  const ordered = exports.map((one, i) => ({ ...one, offsetUs: one.offsetUs ?? i * 1e6 }));
  ordered.sort((a, b) => (a.firstSample ?? a.offsetUs) - (b.firstSample ?? b.offsetUs));
  const sensors = [...new Set(exports.map(({ channel }) => channel))].sort((a, b) => Number(a) - Number(b));

  async function* blocksOf(files: readonly Export[]): AsyncGenerator<Block> {
    for (const file of files) {
      const inFile = (message: string): string =>
        parts.length > 1 ? `${basename(file.path)}: ${message}` : message;
      try {
        yield* readExport(
          file,
          options,
          { ...reporter, warn: (message) => reporter.warn(inFile(message)) },
          reporter,
        );
      } catch (error) {
        throw error instanceof CrackleError ? badInput(inFile(error.message)) : error;
      }
    }
  }
  // A missing rate is asked for before any work.
  for await (const _block of blocksOf(ordered.slice(0, 1))) break;
  return {
    sensors,
    startUs: exports[0].startUs ?? 0,
    blocks: () =>
      ordered[0].firstSample === undefined
        ? blocksOf(ordered)
        : mergeByTime(sensors.map((sensor) => blocksOf(ordered.filter(({ channel }) => channel === sensor)))),
  };
};

async function* readExport(
  file: Export,
  options: InputOptions,
  aboutFile: Reporter,
  aboutTest: Reporter,
): AsyncGenerator<Block> {
  const { path, firstSample, gainDb } = file;
  const lines = await firstLines(path, 2 * HEADER_BYTES);
  if (!lines.some((line) => /^[\s"]*[-+\d]/.test(line))) {
    aboutFile.warn('it holds no samples, and is left out.');
    return;
  }
  const layout = layoutOf(lines);
  const count = layout.columns.length;
  const streamed = firstSample !== undefined;
  const size = streamed
    ? 1 << 16
    : Math.min(Math.floor(statSync(path).size / 2 / count) + 1, MAX_FILE_SAMPLES);
  let done = 0;
  let sampleRateHz = file.intervalS ? rateOf(file.intervalS) : undefined;
  for await (const batch of numberRows(wholeLines(path), layout, size, aboutFile)) {
    const samples = columnOf(batch, count - 1, count, file.voltsPerUnit);
    const spacing = count > 1 && done === 0 ? spacingOf(batch.filter((_, i) => i % count === 0)) : undefined;
    if (spacing && spacing.step * file.secondsPerUnit < 0.01)
      sampleRateHz ??= rateOf(spacing.step * file.secondsPerUnit);
    const scale = scaleOf(
      { sampleRateHz, gainDb, inputVoltsPerCount: gainDb === undefined ? undefined : 1 },
      options,
      aboutTest,
    );
    if (streamed) {
      yield {
        sensor: file.channel,
        scale,
        samples,
        offsetUs: ((firstSample + done) * 1e6) / scale.sampleRateHz,
      };
    } else if (samples.length >= (file.samples ?? 0)) {
      if (done > 0) throw badInput(`it is past the limit of ${MAX_FILE_SAMPLES} samples for a hit.`);
      const pretriggerSamples = spacing && batch[0] < 0 ? -batch[0] / spacing.step : undefined;
      yield {
        sensor: file.channel,
        scale,
        samples,
        offsetUs: file.offsetUs ?? 0,
        trigger: { ...file.trigger, pretriggerSamples },
      };
    }
    done += samples.length;
  }
  if (done < (file.samples ?? 0))
    aboutFile.warn(
      `it ends after ${done} of its ${file.samples} samples${streamed ? '' : ', and is left out'}.`,
    );
}
