/** AEwin's text exports: a file for each hit, or for each piece of a stream. Those of one test are one recording. */
import { basename } from 'node:path';
import { CrackleError } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import { joinSamples } from '../../signal/join-samples.ts';
import { mergeByTime } from '../merge.ts';
import {
  type Block,
  badInput,
  type InputOptions,
  MAX_RECORD_SAMPLES,
  type OpenRecording,
} from '../recording.ts';
import { scaleOf } from '../scale.ts';
import { type Layout, layoutOf } from '../text/layout.ts';
import { firstLines, wholeLines } from '../text/lines.ts';
import { columnOf, numberRows } from '../text/number-rows.ts';
import { spacingOf } from '../time-axis.ts';
import { rateOf } from '../units.ts';
import { describeExport, type Export } from './aewin-header.ts';

const LAYOUT_BYTES = 4096;
const BATCH_ROWS = 1 << 13;

export const openExports: OpenRecording = async (_, options, reporter, parts) => {
  const exports = parts.flatMap((path) => describeExport(path) ?? []);
  // Hits without a time come a second apart.
  const ordered = exports.map((one, i) => ({ ...one, offsetUs: one.offsetUs ?? i * 1e6 }));
  ordered.sort((a, b) => (a.firstSample ?? a.offsetUs) - (b.firstSample ?? b.offsetUs));
  const sensors = [...new Set(exports.map(({ channel }) => channel))].sort((a, b) => Number(a) - Number(b));
  const layouts = new Map<string, Layout>();

  async function* blocksOf(files: readonly Export[]): AsyncGenerator<Block> {
    const lengths = new Map<string, number>();
    for (const file of files) {
      const inFile = (message: string): string =>
        parts.length > 1 ? `${basename(file.path)}: ${message}` : message;
      const warn = (message: string): void => reporter.warn(inFile(message));
      if (file.style === undefined) {
        warn('it holds no samples, and is left out.');
        continue;
      }
      try {
        const layout = layouts.get(file.style) ?? layoutOf(firstLines(file.path, LAYOUT_BYTES));
        layouts.set(file.style, layout);
        let count = 0;
        const pieces: Block[] = [];
        for (const piece of piecesOf(file, layout, options, reporter, warn)) {
          count += piece.samples.length;
          if (file.firstSample !== undefined) yield piece;
          else if (count <= MAX_RECORD_SAMPLES) pieces.push(piece);
          else throw badInput(`it is past the limit of ${MAX_RECORD_SAMPLES} samples for a hit.`);
        }
        const whole = count >= (file.samples ?? 0);
        if (!whole)
          warn(
            `it ends after ${count} of its ${file.samples} samples${pieces.length > 0 ? ', and is left out' : ''}.`,
          );
        if (!whole || pieces.length === 0) continue;
        const usual = lengths.get(file.channel) ?? count;
        if (file.samples === undefined && count < usual)
          warn(`it has ${count} samples, where earlier hits have ${usual}.`);
        lengths.set(file.channel, Math.max(usual, count));
        yield { ...pieces[0], samples: joinSamples(pieces.map(({ samples }) => samples)) };
      } catch (error) {
        throw error instanceof CrackleError ? badInput(inFile(error.message)) : error;
      }
    }
  }
  // A missing rate is asked for before any work.
  for await (const _first of blocksOf(ordered)) break;
  const byChannel = (): AsyncIterable<Block> =>
    mergeByTime(sensors.map((sensor) => blocksOf(ordered.filter(({ channel }) => channel === sensor))));
  return {
    sensors,
    startUs: exports[0].startUs ?? 0,
    isLocalTime: exports[0].startUs !== undefined,
    blocks: ordered[0].firstSample === undefined ? () => blocksOf(ordered) : byChannel,
  };
};

/** The samples are the last column. A column before it holds times. */
function* piecesOf(
  file: Export,
  layout: Layout,
  options: InputOptions,
  reporter: Reporter,
  warn: Reporter['warn'],
): Generator<Block> {
  const { firstSample, gainDb } = file;
  const count = layout.columns.length;
  let first: Omit<Block, 'samples'> | undefined;
  let done = 0;
  for (const batch of numberRows(wholeLines(file.path), layout, BATCH_ROWS, { ...reporter, warn })) {
    if (!first) {
      const step = count > 1 ? spacingOf(batch.filter((_, i) => i % count === 0))?.step : undefined;
      const intervalS = (step ?? 1) * file.secondsPerUnit;
      const sampleRateHz = file.sampleRateHz ?? (step && intervalS < 0.01 ? rateOf(intervalS) : undefined);
      const scale = scaleOf(
        { sampleRateHz, gainDb, inputVoltsPerCount: gainDb === undefined ? undefined : 1 },
        options,
        reporter,
      );
      const trigger = {
        ...file.trigger,
        pretriggerSamples: step && batch[0] < 0 ? -batch[0] / step : undefined,
      };
      first = { sensor: file.channel, scale, offsetUs: file.offsetUs ?? 0, trigger };
    }
    const samples = columnOf(batch, count - 1, count, file.voltsPerUnit);
    if (firstSample === undefined) yield { ...first, samples };
    else
      yield {
        ...first,
        samples,
        trigger: undefined,
        offsetUs: ((firstSample + done) * 1e6) / first.scale.sampleRateHz,
      };
    done += samples.length;
  }
}
