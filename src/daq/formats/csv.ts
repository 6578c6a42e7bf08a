/** A table of samples: a column for each channel, perhaps with one of times. A very wide one has a record per row. */
import { MAX_CHUNK_BYTES } from '../../records/stream.ts';
import type { Reporter } from '../../reporter.ts';
import { chooseChannels } from '../choice.ts';
import { framesPerPiece } from '../frames.ts';
import {
  type Block,
  badInput,
  type InputOptions,
  NotARecording,
  type OpenRecording,
  type Recording,
} from '../recording.ts';
import { NO_RATE, scaleOf } from '../scale.ts';
import { type Column, type Layout, layoutOf } from '../text/layout.ts';
import { firstLines, wholeLines } from '../text/lines.ts';
import { columnOf, numberRows } from '../text/number-rows.ts';
import { Clock } from '../time-axis.ts';
import { rateOf, undatedSpacingUs, voltsIn } from '../units.ts';
import { findTime, MIN_SIGNAL_ROWS, statedRate, TIME_NAME } from './csv-timing.ts';

const HEAD_BYTES = MAX_CHUNK_BYTES;
const MAX_CHANNEL_COLUMNS = 128;
const FEATURE_NAME = /^(rise|coun|ener|dur|amp|abs-energy|rms|thr|asl|trai)/i;

export const open: OpenRecording = async (path, options, reporter) => {
  const lines = firstLines(path, HEAD_BYTES, 8);
  const layout = layoutOf(lines);
  if (
    layout.columns.filter(({ name }) => FEATURE_NAME.test(name) && !/^amplitude|\d$/i.test(name)).length >
      1 &&
    !options.variables
  ) {
    throw new NotARecording('it is a table of hit features, without waveforms.', { sure: true });
  }
  if (layout.columns.length > MAX_CHANNEL_COLUMNS && options.axes !== 'samples,channels') {
    return recordPerRow(path, layout, options, reporter);
  }
  const time = findTime(lines, layout, options);
  // Dates and times of day beside the samples are no reason to doubt that they are samples.
  const worded = layout.textColumns.some(({ name }) => !TIME_NAME.test(name) && !/^date/i.test(name));
  if (worded && !time?.unitS && !options.variables) {
    throw new NotARecording(
      'it is a table with text, and without times. If it holds a signal, name the column with --variable.',
      { sure: lines.length < MIN_SIGNAL_ROWS },
    );
  }
  // pandas numbers its rows in a first column without a heading.
  const isRowNumber = ({ cell, name }: Column): boolean =>
    cell === 0 && name === '' && Boolean(time?.column.name);
  const others = layout.columns.filter((column) => column !== time?.column && !isRowNumber(column));
  const distinct = new Set(others.map(({ name }) => name)).size === others.length;
  const channels = others.map((column, i) => ({ ...column, name: (distinct && column.name) || `${i + 1}` }));
  const { signals, load } = chooseChannels(channels, options);
  if (signals.length === 0) throw new NotARecording('it has no column of samples.');
  const sampleRateHz = time?.unitS ? rateOf(time.step * time.unitS) : statedRate(layout);
  if ((sampleRateHz ?? options.sampleRateHz) === undefined) throw new NotARecording(NO_RATE);
  const scale = scaleOf({ sampleRateHz }, options, reporter);
  const columns = [...signals, ...(time ? [time.column] : []), ...(load ? [load] : [])];
  const size = framesPerPiece(columns.length, 4);

  async function* blocks(): AsyncGenerator<Block> {
    const clock = time && new Clock(time);
    const periodUs = 1e6 / scale.sampleRateHz;
    let firstS: number | undefined;
    let index = 0;
    let rowsRead = 0;
    for (const batch of numberRows(wholeLines(path), { ...layout, columns }, size, reporter)) {
      const rows = batch.length / columns.length;
      firstS ??= time?.unitS ? batch[signals.length] * time.unitS : 0;
      const beforeZero = Math.round(-firstS * scale.sampleRateHz);
      const samples = signals.map(({ unit }, slot) => columnOf(batch, slot, columns.length, voltsIn(unit)));
      for (const { from, to, skipped } of clock?.runsIn(batch, signals.length, columns.length) ?? [
        { from: 0, to: rows, skipped: 0 },
      ]) {
        if (skipped < 0)
          throw badInput(
            `its time runs backwards in row ${rowsRead + to + 1} of the numbers. Save each capture to its own file.`,
          );
        // One short sweep around a trigger at time zero is an oscilloscope's record of a hit.
        const capture =
          rowsRead === 0 && to - from === rows && rows < size && beforeZero > 0 && beforeZero < rows;
        for (const [i, { name }] of signals.entries()) {
          yield {
            sensor: name,
            scale,
            samples: samples[i].subarray(from, to),
            offsetUs: Math.max(0, firstS) * 1e6 + index * periodUs,
            trigger: capture ? { pretriggerSamples: beforeZero } : undefined,
            load: load && batch[(from + 1) * columns.length - 1],
          };
        }
        index += to - from + skipped;
      }
      rowsRead += rows;
    }
  }
  return { sensors: signals.map(({ name }) => name), startUs: 0, loadUnit: load?.unit, blocks };
};

function recordPerRow(path: string, layout: Layout, options: InputOptions, reporter: Reporter): Recording {
  const sampleRateHz = statedRate(layout);
  if ((sampleRateHz ?? options.sampleRateHz) === undefined) throw new NotARecording(NO_RATE);
  if (options.axes && options.axes !== 'records,samples')
    throw badInput(`--axes ${options.axes} is not supported for text. Save it as .npy.`);
  const scale = scaleOf({ sampleRateHz }, options, reporter);
  // A frame saved by pandas has the row numbers under an empty heading, and columns such as a label beside the samples.
  const numbered = layout.columns.filter(({ name }) => /\d$/.test(name));
  const columns = numbered.length > MAX_CHANNEL_COLUMNS ? numbered : layout.columns;
  const spacingUs = undatedSpacingUs(columns.length, scale.sampleRateHz);
  return {
    sensors: ['1'],
    startUs: 0,
    async *blocks() {
      let row = 0;
      for (const values of numberRows(wholeLines(path), { ...layout, columns }, 1, reporter)) {
        yield {
          sensor: '1',
          scale,
          samples: new Float32Array(values),
          offsetUs: row++ * spacingUs,
          trigger: {},
        };
      }
    },
  };
}
