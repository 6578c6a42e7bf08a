/** NI's TDMS. Every channel of numbers is a continuous signal. */
import type { Samples } from '../../records/samples.ts';
import type { Reporter } from '../../reporter.ts';
import { chooseChannels } from '../choice.ts';
import { FileWindow, withWindow } from '../file-window.ts';
import { framesPerPiece } from '../frames.ts';
import { mergeByTime } from '../merge.ts';
import { type Numbers, type NumberType, toSamples } from '../number-types.ts';
import {
  type Block,
  type InputOptions,
  NotARecording,
  type OpenRecording,
  type Scale,
} from '../recording.ts';
import { scaleOf } from '../scale.ts';
import { rateOf, secondsIn, voltsIn } from '../units.ts';
import type { Timestamp } from './tdms-metadata.ts';
import { type Scaling, scalingOf } from './tdms-scaling.ts';
import { type Extent, readSegments, type TdmsObject } from './tdms-segments.ts';
import { countIn, valuesIn } from './tdms-values.ts';

interface Channel extends TdmsObject {
  name: string;
  group: string;
  unit?: string;
  type: NumberType;
  scaling?: Scaling;
  sampleRateHz?: number;
}

/** The second is counted from 1904, and is 0 in a file without a date. */
interface Start {
  second: number;
  us: number;
}

const SECONDS_FROM_1904_TO_1970 = 2_082_844_800;
/** A later start time that is off by less than this is the jitter of the computer's clock. */
const MIN_PAUSE_US = 50_000;

export const open: OpenRecording = async (path, options, reporter) => {
  const all = withWindow(path, (file) => withRates(file, channelsOf(readSegments(file, reporter), reporter)));
  const chosen = chooseChannels(all, options);
  const timed = ({ sampleRateHz }: Channel): boolean => (sampleRateHz ?? options.sampleRateHz) !== undefined;
  const signals =
    options.variables || !chosen.signals.some(timed) ? chosen.signals : chosen.signals.filter(timed);
  if (signals.length === 0) throw new NotARecording('it has no channel of numbers.');
  for (const { name } of chosen.signals.filter((channel) => !signals.includes(channel))) {
    reporter.warn(
      `channel ${name} is left out, as it states no sample rate. Give one with --sample-rate HZ.`,
    );
  }
  const load = chosen.load && timed(chosen.load) ? chosen.load : undefined;
  const channels = load ? [load, ...signals] : signals;
  const scales = channels.map((channel) => scaleFor(channel, options, reporter));
  const start = startOf(channels);

  async function* blocksOf(file: FileWindow, channel: Channel, scale: Scale): AsyncGenerator<Block> {
    const size = framesPerPiece(channels.length, channel.type.bytes);
    const periodUs = 1e6 / scale.sampleRateHz;
    for (const { fromUs, extents } of stretchesOf(channel, start, periodUs)) {
      let index = 0;
      for (const values of valuesIn(file, extents, channel.type, size)) {
        const samples = samplesOf(values, channel);
        yield { sensor: channel.name, scale, samples, offsetUs: fromUs + index * periodUs, after: 'pause' };
        index += samples.length;
      }
    }
  }

  return {
    sensors: signals.map(({ name }) => name),
    startUs: start.second && (start.second - SECONDS_FROM_1904_TO_1970) * 1e6 + start.us,
    loadUnit: load?.unit,
    async *blocks() {
      const file = new FileWindow(path);
      try {
        let loads: Block | undefined;
        for await (const block of mergeByTime(
          channels.map((channel, i) => blocksOf(file, channel, scales[i])),
        )) {
          if (block.sensor === load?.name) {
            loads = block;
            continue;
          }
          const at = loads
            ? Math.floor(((block.offsetUs - loads.offsetUs) * loads.scale.sampleRateHz) / 1e6)
            : 0;
          const value = loads?.samples[Math.min(at, loads.samples.length - 1)];
          yield value === undefined ? block : { ...block, load: value * (load?.scaling?.factor ?? 1) };
        }
      } finally {
        file.close();
      }
    },
  };
};

function channelsOf(objects: Map<string, TdmsObject>, reporter: Reporter): Channel[] {
  const channels: Channel[] = [];
  for (const [path, object] of objects) {
    const { type, extents, properties } = object;
    if (!type || extents.length === 0) continue;
    const quoted = path.match(/'(?:[^']|'')*'/g) ?? [];
    const [group = '', name = path] = quoted.map((part) => part.slice(1, -1).replaceAll("''", "'"));
    const scaling = scalingOf([
      properties,
      objects.get(`/${quoted[0]}`)?.properties,
      objects.get('/')?.properties,
    ]);
    if (typeof scaling === 'string') {
      reporter.warn(`channel ${name} is left out: its scale (${scaling}) is not one for an AE signal.`);
      continue;
    }
    const intervalS =
      Number(properties.get('wf_increment')) * (secondsIn(`${properties.get('wf_xunit_string')}`) ?? 1);
    const unit = `${properties.get('unit_string') ?? properties.get('NI_UnitDescription') ?? ''}`;
    channels.push({
      ...object,
      type,
      group,
      name,
      unit,
      scaling,
      sampleRateHz: intervalS > 0 ? rateOf(intervalS) : undefined,
    });
  }
  const distinct = new Set(channels.map(({ name }) => name)).size === channels.length;
  return distinct
    ? channels
    : channels.map((channel) => ({ ...channel, name: `${channel.group}/${channel.name}` }));
}

/** A channel of times is no signal, but gives the rate of its group. */
function withRates(file: FileWindow, channels: Channel[]): Channel[] {
  const isClock = ({ name }: Channel): boolean => /(^|\/)(time|zeit)\W*(\w{0,2}s\W*)?$/i.test(name);
  for (const clock of channels.filter(isClock)) {
    const [times] = valuesIn(file, clock.extents, clock.type, 1 << 16);
    const unit = secondsIn(clock.unit) ?? secondsIn(/(\w+)\W*$/.exec(clock.name)?.[1]) ?? 1;
    const intervalS = (unit * (times[times.length - 1] - times[0])) / (times.length - 1);
    if (!(intervalS > 0)) continue;
    for (const channel of channels) {
      if (channel.group === clock.group) channel.sampleRateHz ??= Number((1 / intervalS).toPrecision(7));
    }
  }
  return channels.filter((channel) => !isClock(channel));
}

function scaleFor(
  { sampleRateHz, scaling, type, unit }: Channel,
  options: InputOptions,
  reporter: Reporter,
): Scale {
  const volts = voltsIn(unit);
  if (!scaling && type.kind !== 'float' && volts === undefined) {
    return scaleOf({ sampleRateHz, nominalVoltsPerCount: 1 }, options, reporter);
  }
  const inputVoltsPerCount =
    scaling || (volts ?? 1) !== 1 ? (scaling?.factor ?? 1) * (volts ?? 1) : undefined;
  return scaleOf({ sampleRateHz, inputVoltsPerCount }, options, reporter);
}

function samplesOf(values: Numbers, { scaling, index }: Channel): Samples {
  const bit = index?.daqmx?.bit;
  if (bit !== undefined) return Int16Array.from(values, (value) => (value >> bit) & 1);
  if (!scaling || scaling.factor !== undefined) return toSamples(values);
  const samples = new Float32Array(values.length);
  for (let i = 0; i < samples.length; i++) samples[i] = scaling.apply(values[i]);
  return samples;
}

/** That of the channel that began first. */
function startOf(channels: readonly Channel[]): Start {
  const [first] = channels
    .flatMap(({ extents: [{ startTime }] }) => (startTime?.seconds ? [startTime] : []))
    .sort((a, b) => a.seconds - b.seconds || a.fractionS - b.fractionS);
  return first ? { second: first.seconds, us: Math.round(first.fractionS * 1e6) } : { second: 0, us: 0 };
}

/** The unbroken stretches of a channel. A writer that pauses states a new start time. */
function stretchesOf(
  { extents, properties }: Channel,
  start: Start,
  periodUs: number,
): { fromUs: number; extents: Extent[] }[] {
  const shiftUs = 1e6 * Number(properties.get('wf_start_offset')) || 0;
  const offsetOf = ({ seconds, fractionS }: Timestamp): number =>
    shiftUs + (seconds && (seconds - start.second + fractionS) * 1e6 - start.us);
  const stretches: { fromUs: number; extents: Extent[] }[] = [];
  let nextUs = Number.NEGATIVE_INFINITY;
  for (const extent of extents) {
    const statedUs = extent.startTime ? offsetOf(extent.startTime) : shiftUs;
    if (statedUs > nextUs + Math.max(MIN_PAUSE_US, periodUs)) {
      stretches.push({ fromUs: statedUs, extents: [] });
      nextUs = statedUs;
    }
    stretches[stretches.length - 1].extents.push(extent);
    nextUs += countIn([extent]) * periodUs;
  }
  return stretches;
}
