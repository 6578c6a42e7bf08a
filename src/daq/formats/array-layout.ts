/** From the arrays of a NumPy, MATLAB or HDF5 file to a recording. See docs/inputs.md. */
import type { Reporter } from '../../reporter.ts';
import { blocksOfFrames, framesPerPiece, MAX_CHANNELS, numberedSensors } from '../frames.ts';
import { mergeByTime } from '../merge.ts';
import { toSamples } from '../number-types.ts';
import {
  type Block,
  badInput,
  type InputOptions,
  MAX_RECORD_SAMPLES,
  type Recording,
  type Scale,
} from '../recording.ts';
import { scaleOf } from '../scale.ts';
import { spacingOf } from '../time-axis.ts';
import { rateOf, undatedSpacingUs } from '../units.ts';
import { type Matrix, orderByTime, rowsOf } from './array-rows.ts';
import { Companions, chooseSignals, numbersOf, sizeOf, type Variable, type Variables } from './variables.ts';

interface Series extends Matrix {
  name: string;
  /** Whether each is a triggered record, and not a continuous channel. */
  triggered: boolean;
}

const MAX_RECORDS = 2 ** 25;
/** No record is this short, and no triggered record that long. */
const FEW = 16;
const VERY_MANY = 2 ** 18;
const RATE_NAMES = ['fs', 'sample_rate', 'samplerate', 'sampling_rate', 'samplingrate', 'sampling_frequency'];
const INTERVAL_NAMES = ['dt', 'tinterval', 'xinc'];

export async function openArrayLayout(
  variables: Variables,
  options: InputOptions,
  reporter: Reporter,
): Promise<Recording> {
  const all = (await chooseSignals(variables, options)).map((signal) => seriesOf(signal, options, reporter));
  const [first] = all;
  const about = new Companions(variables, first.name);
  const stated = {
    sampleRateHz:
      (await about.single('sample_rate_hz')) ?? options.sampleRateHz ?? (await impliedRate(about, first)),
    voltsPerCount: await about.single('volts_per_count'),
  };
  const scaleFor = ({ array }: Series): Scale =>
    scaleOf({ ...stated, nominalVoltsPerCount: array.floats ? undefined : 1 }, options, reporter);
  const recordings: Recording[] = [];
  for (const series of all) {
    const own = all.length > 1 ? new Companions(variables, series.name) : about;
    const read = series.triggered ? openRecords : openChannels;
    const sensors = numberedSensors(series.triggered ? 1 : series.count);
    const named = sensors.map((number) => (sensors.length > 1 ? `${series.name}/${number}` : series.name));
    recordings.push(
      await read(series, all.length > 1 ? named : sensors, scaleFor(series), own, options, reporter),
    );
  }
  const loadUnit = await loadUnitOf(about, options);
  if (recordings.length === 1) return { ...recordings[0], loadUnit };
  return {
    sensors: recordings.flatMap(({ sensors }) => sensors),
    startUs: 0,
    loadUnit,
    blocks: () => mergeByTime(recordings.map((recording) => recording.blocks())),
  };
}

function seriesOf({ name, array }: Variable, options: InputOptions, reporter: Reporter): Series {
  const shape = array.shape.length > 2 ? array.shape.filter((length) => length !== 1) : array.shape;
  if (shape.length > 2 || array.texts) {
    throw badInput(
      `${name} must be a vector or a matrix of numbers. Its shape is ${array.shape.join(' × ')}.`,
    );
  }
  if (sizeOf(array) === 0) throw badInput(`${name} holds no samples.`);
  if (array.vectors)
    return { name, array, count: sizeOf(array), length: 0, interleaved: false, triggered: true };
  const [rows = 1, columns = 1] = shape;
  const standard = /(^|\/)waveforms$/.test(name);
  // MATLAB has no vectors, only matrices of one row or column.
  const oneRow = rows === 1 && (array.columnMajor || !standard);
  let axes = options.axes;
  if (columns === 1 || (!standard && columns <= FEW && rows > columns)) axes ??= 'samples,channels';
  if (oneRow || (!standard && rows <= FEW && columns >= VERY_MANY)) axes ??= 'channels,samples';
  if (!axes && !standard)
    reporter.warn(
      `${name} is read as ${rows} records of ${columns} samples. Confirm or change that with --axes.`,
    );
  const samplesFirst = axes?.startsWith('samples') ?? false;
  const [count, length] = samplesFirst ? [columns, rows] : [rows, columns];
  const triggered = !axes?.includes('channels');
  if (triggered ? count > MAX_RECORDS || length > MAX_RECORD_SAMPLES : count > MAX_CHANNELS) {
    throw badInput(
      `${name} is ${shape.join(' × ')}, past the limit of ${MAX_CHANNELS} channels, or ${MAX_RECORDS} records of ${MAX_RECORD_SAMPLES} samples.`,
    );
  }
  return {
    name,
    array,
    count,
    length,
    triggered,
    interleaved: count > 1 && samplesFirst !== array.columnMajor,
  };
}

/** From a variable with a usual name. Its unit is not stated, so only a value that makes sense in Hz or seconds counts. */
async function impliedRate(about: Companions, { length }: Series): Promise<number | undefined> {
  const firstValues = async (names: string[], size: number): Promise<ArrayLike<number>> => {
    const found = await about.find(...names).catch(() => undefined);
    const fits = found && sizeOf(found.array) === size && !found.array.texts && !found.array.vectors;
    return fits ? numbersOf(found, 1 << 16) : [];
  };
  const step =
    spacingOf(await firstValues(['time_s', 'time', 't', 'timestamps'], length))?.step ?? Number.NaN;
  const rates = [
    (await firstValues(RATE_NAMES, 1))[0],
    rateOf((await firstValues(INTERVAL_NAMES, 1))[0]),
    rateOf(step),
  ];
  return rates.find((rate) => rate >= 1000);
}

async function openRecords(
  series: Series,
  sensors: string[],
  scale: Scale,
  about: Companions,
  options: InputOptions,
  reporter: Reporter,
): Promise<Recording> {
  const { count } = series;
  const timeS = await about.numbers('time_s', count);
  const load = await loadOf(about, count, options);
  const pretrigger = await about.numbers('pretrigger_samples', count);
  const label = await about.labels(count);
  const order = timeS && orderByTime(timeS, count);
  if (order) reporter.warn('time_s is not in order. The records are read in order of time.');
  const rows = rowsOf(series, order);
  return {
    sensors,
    startUs: 0,
    async *blocks() {
      let undatedUs = 0;
      for await (const [row, samples] of rows()) {
        const offsetUs = timeS ? timeS(row) * 1e6 : undatedUs;
        const trigger = { pretriggerSamples: pretrigger?.(row) };
        yield {
          sensor: sensors[0],
          scale,
          samples,
          offsetUs,
          trigger,
          load: load?.(row),
          label: label?.(row),
        };
        undatedUs += undatedSpacingUs(samples.length, scale.sampleRateHz);
      }
    },
  };
}

async function openChannels(
  { array, count, length, interleaved }: Series,
  sensors: string[],
  scale: Scale,
  about: Companions,
  options: InputOptions,
): Promise<Recording> {
  const times = await about.find('time_s');
  const firstUs = Math.round(Math.max(0, times ? (await numbersOf(times, 1))[0] : 0) * 1e6);
  const loads = await about.find(options.load ?? 'load');
  const load = await loadOf(about, loads ? sizeOf(loads.array) : 1, options);
  // The readings of the load are taken to be spread evenly over the signal.
  const loadsPerSample = loads ? sizeOf(loads.array) / length : 0;
  const label = (await about.labels(1))?.(0);
  const step = framesPerPiece(count, array.floats ? 4 : 2);

  async function* frames(names: string[], from: number): AsyncGenerator<Block> {
    let first = 0;
    for await (const piece of array.pieces(step * names.length, from, from + length * names.length)) {
      for (const block of blocksOfFrames(toSamples(piece), first, names, scale)) {
        yield {
          ...block,
          offsetUs: firstUs + block.offsetUs,
          label,
          load: load?.(Math.floor(first * loadsPerSample)),
        };
      }
      first += step;
    }
  }
  const apart = (): AsyncIterable<Block> =>
    mergeByTime(sensors.map((sensor, i) => frames([sensor], i * length)));
  return { sensors, startUs: 0, blocks: interleaved || count === 1 ? () => frames(sensors, 0) : apart };
}

async function loadOf(
  about: Companions,
  count: number,
  options: InputOptions,
): Promise<((row: number) => number) | undefined> {
  const load = await about.numbers(options.load ?? 'load', count);
  if (!load && options.load) throw badInput(`it has no array ${options.load} for --load.`);
  return load;
}

/** From a text beside the load, or from an HDF5 attribute of it. */
async function loadUnitOf(about: Companions, { load = 'load' }: InputOptions): Promise<string | undefined> {
  const unit = await about.find(`${load}_unit`, `${load}/unit`, `${load}/units`);
  return (await unit?.array.texts?.())?.[0];
}
