/** Turns an unbroken stretch of a continuous signal into spectra, progress and flatline gaps. */
import type { Gap, Signal, Spectra, Waveform } from '../../records/generated.ts';
import { progressAt } from '../../records/progress.ts';
import { bytesOf, type Samples, samplesOf } from '../../records/samples.ts';
import { PROGRESS_INTERVAL_US, type Stream } from '../../records/stream.ts';
import { decibelsOf } from '../../signal/decibels.ts';
import { liveLength, runEnd } from '../../signal/flatline.ts';
import { joinSamples } from '../../signal/join-samples.ts';
import {
  LANES,
  learnFloor,
  MAX_WINDOW_SAMPLES,
  meanSquareOf,
  type NoiseFloor,
  totalPower,
} from '../../signal/noise-floor.ts';
import { blockCount } from '../../signal/wide-bands.ts';
import { type Loudness, measureWindows } from '../../signal/window-levels.ts';
import { indexAt, type SampleClock, timeAt } from './sample-clock.ts';

/** The first samples of a run wait until the floor has been learned from them, so that no hit goes unheard. */
const LEARNING_WINDOWS = 512;
const MAX_LEARNING_SAMPLES = 131_072;
/** A floor that is worth fewer windows than this serves only the scrap of signal that it came from. */
const MIN_LASTING_WEIGHT = 16;
/** This much of a chunk is enough to move the windows past the samples held from the last. */
const SEAM_WINDOWS = 3;
/** Copying a shorter chunk whole costs less than a second record does. */
const MIN_UNCOPIED_SAMPLES = 16_384;

/** A sensor's continuous signal, for as long as its run, rate and scale stay the same. */
export interface Channel {
  readonly origin: Pick<Waveform, 'asset' | 'sensor' | 'runId'>;
  readonly scale: Omit<Signal, 'samples'>;
  /** Samples in a window. */
  readonly size: number;
  floor: NoiseFloor | null;
  offsetCounts: number;
  /** Since the last progress. */
  loudness: Loudness;
  /** The blocks of bins in the last window, as ratios to the noise. Zero if no window follows on from it. */
  readonly lastBlocks: Float32Array;
  stretch: Stretch | null;
}

interface Stretch extends Pick<Waveform, 'load' | 'label'> {
  readonly clock: SampleClock;
  /** What its first chunk said. A stretch that release 0.1.0 saved has neither. */
  readonly recordingStartUs?: number | null;
  readonly loadUnitNewtons?: number | null;
  /** Samples not yet passed on, and the index of the first. During a flatline, its latest sample. */
  held: Samples;
  index: number;
  /** Where the signal, or the flatline, began. */
  since: number;
  isFlat: boolean;
  nextProgressUs: number;
}

type Output = Stream<Spectra>[];

export function openChannel({ asset, sensor, runId, signal }: Waveform, windowUs: number): Channel {
  const { samples: _, ...scale } = signal;
  const nearest = 2 ** Math.round(Math.log2((windowUs * signal.sampleRateHz) / 1e6));
  const size = Math.min(Math.max(nearest, 64), MAX_WINDOW_SAMPLES);
  return {
    origin: { asset, sensor, runId },
    scale,
    size,
    floor: null,
    offsetCounts: 0,
    loudness: { power: 0, windows: 0 },
    lastBlocks: new Float32Array(blockCount(size)),
    stretch: null,
  };
}

/** Adds the chunk that follows on, or begins a stretch with it. */
export function extendStretch(channel: Channel, chunk: Waveform, output: Output): void {
  const samples = samplesOf(chunk.signal);
  const stretch = channel.stretch ?? beginStretch(chunk);
  channel.stretch = stretch;
  stretch.load = chunk.load;
  stretch.label = chunk.label;
  // Only the seam with the held samples is copied. Once past it, the rest of the chunk is passed on where it lies.
  const split = samples.length >= MIN_UNCOPIED_SAMPLES ? SEAM_WINDOWS * channel.size : samples.length;
  stretch.held = joinSamples([stretch.held, samples.subarray(0, split)]);
  analyse(channel, stretch, output);
  if (split < samples.length) {
    const { held } = stretch;
    stretch.held =
      held.length <= split
        ? samples.subarray(split - held.length)
        : joinSamples([held, samples.subarray(split)]);
    analyse(channel, stretch, output);
  }
  // A view would keep the whole chunk alive.
  stretch.held = stretch.held.slice();
}

function analyse(channel: Channel, stretch: Stretch, output: Output): void {
  const { fullScaleVolts, voltsPerCount, format } = channel.scale;
  const limit = format === 'int16' ? 32_768 : Number.POSITIVE_INFINITY;
  const rail = 0.99 * Math.min(limit, Math.abs((fullScaleVolts ?? Number.POSITIVE_INFINITY) / voltsPerCount));

  while (!stretch.isFlat || skipFlatline(channel, stretch, output)) {
    const startsStretch = stretch.index === stretch.since;
    const { live, flat } = liveLength(stretch.held, { shortest: 2 * channel.size, rail, startsStretch });
    passOn(channel, stretch, live, flat, output);
    if (!flat) break;
    stretch.isFlat = true;
    stretch.since = stretch.index;
  }
}

/** Passes on all that is held, because no sample will follow on. */
export function endStretch(channel: Channel | null, output: Output): void {
  if (!channel?.stretch) return;
  const { stretch } = channel;
  if (stretch.isFlat) output.push(flatline(channel, stretch, timeAt(stretch.clock, stretch.index + 1)));
  else passOn(channel, stretch, stretch.held.length, true, output);
  channel.stretch = null;
}

function beginStretch(chunk: Waveform): Stretch {
  const { firstSampleIndex, timeUs, signal, load, label, recordingStartUs, loadUnitNewtons } = chunk;
  return {
    clock: { anchorIndex: firstSampleIndex, anchorTimeUs: timeUs, sampleRateHz: signal.sampleRateHz },
    held: samplesOf(signal).subarray(0, 0),
    index: firstSampleIndex,
    since: firstSampleIndex,
    isFlat: false,
    nextProgressUs: (Math.floor(timeUs / PROGRESS_INTERVAL_US) + 1) * PROGRESS_INTERVAL_US,
    load,
    label,
    recordingStartUs,
    loadUnitNewtons,
  };
}

/** Drops the constant samples. Returns whether the signal has come back. */
function skipFlatline(channel: Channel, stretch: Stretch, output: Output): boolean {
  const length = runEnd(stretch.held, 0);
  const untilUs = timeAt(stretch.clock, stretch.index + length);
  while (stretch.nextProgressUs <= untilUs) {
    output.push(flatline(channel, stretch, null));
    reportProgress(channel, stretch, output);
  }
  const isOver = length < stretch.held.length;
  drop(stretch, isOver ? length : length - 1);
  if (!isOver) return false;
  output.push(flatline(channel, stretch, untilUs));
  stretch.isFlat = false;
  stretch.since = stretch.index;
  return true;
}

function flatline({ origin }: Channel, { clock, since }: Stretch, untilUs: number | null): Gap {
  return { kind: 'gap', ...origin, timeUs: timeAt(clock, since), untilUs, reason: 'flatline' };
}

/** Passes on as many of the first `live` samples as their windows allow: all of them if they are the last. */
function passOn(channel: Channel, stretch: Stretch, live: number, areLast: boolean, output: Output): void {
  const { size } = channel;
  if (channel.floor === null) {
    const wanted = Math.min(LEARNING_WINDOWS * size, MAX_LEARNING_SAMPLES);
    if (live < wanted && !areLast) return;
    const first = stretch.held.subarray(0, Math.min(live, wanted));
    if (live >= size) channel.floor = learnFloor(first, size, channel.scale.sampleRateHz);
    channel.offsetCounts = meanOf(first);
  }
  const group = (LANES * size) / 2;
  let ready = areLast ? live : Math.floor((live - size / 2) / group) * group;
  while (ready > 0) {
    // Pieces end at each point of the progress grid, rounded up to whole windows.
    const toGrid =
      Math.ceil((indexAt(stretch.clock, stretch.nextProgressUs) - stretch.index) / group) * group;
    const length = areLast && ready < toGrid + size / 2 ? ready : Math.min(ready, Math.max(toGrid, group));
    ready -= length;
    output.push(takePiece(channel, stretch, length, areLast && ready === 0));
    while (indexAt(stretch.clock, stretch.nextProgressUs) <= stretch.index) {
      reportProgress(channel, stretch, output);
    }
  }
  if (areLast && channel.floor && channel.floor.weight < MIN_LASTING_WEIGHT) channel.floor = null;
}

function takePiece(channel: Channel, stretch: Stretch, length: number, endsStretch: boolean): Spectra {
  const { size, floor, scale, offsetCounts } = channel;
  const { held, index, clock, load, label, recordingStartUs = null, loadUnitNewtons = null } = stretch;
  const hop = size / 2;
  const windowed = held.subarray(0, endsStretch ? length : length + hop);
  const levels = floor && measureWindows(windowed, scale, floor, channel.loudness, channel.lastBlocks);
  if (endsStretch) channel.lastBlocks.fill(0);
  drop(stretch, length);
  return {
    kind: 'spectra',
    ...channel.origin,
    timeUs: timeAt(clock, index),
    firstSampleIndex: index,
    signal: { samples: bytesOf(held.subarray(0, length)), ...scale },
    trigger: null,
    load,
    label,
    windows: {
      size,
      hop,
      noiseRatios: bytesOf(levels?.noiseRatios ?? new Float32Array()),
      meanFftVolts: bytesOf(levels?.meanFftVolts ?? new Float32Array()),
      offsetCounts,
      anchorIndex: clock.anchorIndex,
      anchorTimeUs: clock.anchorTimeUs,
      endsStretch,
    },
    recordingStartUs,
    loadUnitNewtons,
  };
}

function reportProgress(channel: Channel, stretch: Stretch, output: Output): void {
  const { floor, loudness, scale, size } = channel;
  const progress = progressAt({ ...channel.origin, timeUs: stretch.nextProgressUs });
  if (floor && loudness.windows > 0) {
    const decibels = (power: number): number =>
      decibelsOf(Math.sqrt(meanSquareOf(power, size)) * Math.abs(scale.voltsPerCount));
    progress.rmsDb = decibels(loudness.power / loudness.windows);
    progress.noiseFloorDb = decibels(totalPower(floor));
  }
  output.push(progress);
  channel.loudness = { power: 0, windows: 0 };
  stretch.nextProgressUs += PROGRESS_INTERVAL_US;
}

function drop(stretch: Stretch, count: number): void {
  stretch.held = stretch.held.subarray(count);
  stretch.index += count;
}

function meanOf(values: Samples): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return sum / Math.max(values.length, 1);
}
