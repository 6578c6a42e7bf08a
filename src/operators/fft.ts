import { z } from 'zod';
import { hasSteppedBack } from '../records/event-time.ts';
import type { Gap, Spectra, Waveform } from '../records/generated.ts';
import { progressAt } from '../records/progress.ts';
import { sampleCount } from '../records/samples.ts';
import { isRest, type Marker, originOf, PROGRESS_INTERVAL_US, type Stream } from '../records/stream.ts';
import { blockCount } from '../signal/wide-bands.ts';
import { chunkError } from './detection/check-chunk.ts';
import { timeAt } from './detection/sample-clock.ts';
import { positionOf, type RunPosition, withoutFirst } from './detection/sequence.ts';
import { type Channel, endStretch, extendStretch, openChannel } from './detection/stretch.ts';
import { type Context, defineOperator } from './operator.ts';

/** A chunk's time may differ from its samples' by this much, as jitter and drift, before the clock has jumped. */
const CLOCK_TOLERANCE_US = 100_000;
/** How far the ends of a gap that the source announces may lie from the samples around it. */
const GAP_SLACK_US = 1000;

const settings = z.strictObject({
  windowUs: z
    .number()
    .positive()
    .default(128)
    .describe(
      'Length of a window, rounded to a power of two from 64 to 4,096 samples. ' +
        'The analysed band starts at two cycles a window (16 kHz by default), or up to seven to clear mains hum.',
    ),
});

interface Sensor {
  readonly runs: RunPosition[];
  /** The run of the latest chunk. */
  runId: string | null;
  /** The samples of that run that were last given up as missing. */
  hole: [from: number, to: number] | null;
  channel: Channel | null;
}

type FftContext = Context<z.infer<typeof settings>, Sensor>;
type Output = Stream<Spectra>[];

export const fft = defineOperator({
  description:
    "Puts each sensor's chunks in sequence, and measures every window of a continuous signal against its noise floor.",
  reads: 'waveform',
  writes: 'spectra',
  settings,
  stateVersion: 2,
  migrate(state): Sensor {
    // Version 1 tested no wide bands.
    const sensor = state as Sensor;
    const { channel } = sensor;
    return {
      ...sensor,
      channel: channel && { ...channel, lastBlocks: new Float32Array(blockCount(channel.size)) },
    };
  },
  process(records, context: FftContext): Output {
    const output: Output = [];
    for (const record of records) {
      const error = record.kind === 'waveform' && chunkError(record);
      if (error) {
        context.reject(record, error);
        continue;
      }
      const sensor = context.bySensor.get(record) ?? { runs: [], runId: null, hole: null, channel: null };
      const run = positionOf(sensor.runs, record.runId);
      const from = output.length;
      if (record.kind === 'waveform') takeChunk(sensor, run, record, context, output);
      else takeMarker(sensor, run, record, context, output);
      for (const { kind, runId, timeUs } of output.slice(from)) {
        if (kind === 'progress' && runId === run.runId) run.progressUs = timeUs;
      }
      context.bySensor.set(record, sensor);
    }
    return output;
  },
});

function takeChunk(
  sensor: Sensor,
  run: RunPosition,
  given: Waveform,
  context: FftContext,
  output: Output,
): void {
  const chunk = unseenPart(sensor, run, given, context);
  if (chunk === null) return;
  const { firstSampleIndex, timeUs, signal, trigger } = chunk;
  if (sensor.runId !== run.runId) {
    if (sensor.runId !== null) context.notice('new_run');
    closeChannel(sensor, output);
    sensor.runId = run.runId;
    sensor.hole = [run.nextIndex ?? 0, firstSampleIndex];
  }
  if (run.nextIndex !== null && firstSampleIndex > run.nextIndex) {
    sensor.hole = [run.nextIndex, firstSampleIndex];
    const isSudden = Boolean(sensor.channel?.stretch) || trigger !== null;
    endStretch(sensor.channel, output);
    reportMissing(run, chunk, isSudden ? Number.NEGATIVE_INFINITY : GAP_SLACK_US, context, output);
  }
  const change = changeBefore(chunk, sensor.channel, run);
  if (change !== null) context.notice(change);
  if (change === 'clock_jump') {
    endStretch(sensor.channel, output);
    forgetMarkers(run);
  }
  if (trigger !== null || (change !== null && change !== 'clock_jump')) closeChannel(sensor, output);

  if (run.nextIndex === null && run.progressUs === null && trigger === null) {
    // Operators that merge an asset's sensors learn of this one at once, however short its run is.
    output.push(
      progressAt({
        ...originOf(chunk),
        timeUs: Math.floor(timeUs / PROGRESS_INTERVAL_US) * PROGRESS_INTERVAL_US,
      }),
    );
  }
  run.nextIndex = firstSampleIndex + sampleCount(signal);
  run.coveredUs = timeUs + (trigger ? 0 : Math.round((sampleCount(signal) * 1e6) / signal.sampleRateHz));
  run.ended = false;
  if (trigger !== null) {
    const { asset, sensor, runId, load, label, recordingStartUs, loadUnitNewtons } = chunk;
    // Field by field: a spread that adds a field is slow in V8.
    output.push({
      kind: 'spectra',
      asset,
      sensor,
      runId,
      timeUs,
      firstSampleIndex,
      signal,
      trigger,
      load,
      label,
      windows: null,
      recordingStartUs,
      loadUnitNewtons,
    });
  } else {
    sensor.channel ??= openChannel(chunk, context.settings.windowUs);
    extendStretch(sensor.channel, chunk, output);
  }
}

/** What is new in a chunk. Samples that come after later ones have been given up, and stay so. */
function unseenPart(sensor: Sensor, run: RunPosition, chunk: Waveform, context: FftContext): Waveform | null {
  const { firstSampleIndex: index, signal } = chunk;
  const seen = run.nextIndex === null ? 0 : Math.max(0, run.nextIndex - index);
  if (signal.samples.length === 0) context.notice('empty_chunk');
  else if (seen === 0) return chunk;
  else {
    const [from, to] = (sensor.runId === run.runId && sensor.hole) || [0, 0];
    context.notice(index >= from && index < to ? 'late_chunk' : 'duplicate_chunk');
  }
  return seen < sampleCount(signal) ? withoutFirst(chunk, seen) : null;
}

/** Why a chunk does not follow on from the last, although its index does. */
function changeBefore(
  { signal, timeUs, firstSampleIndex }: Waveform,
  channel: Channel | null,
  { coveredUs, gapUs }: RunPosition,
): 'sample_rate_change' | 'scale_change' | 'clock_jump' | null {
  if (channel) {
    const { sampleRateHz, voltsPerCount, format } = channel.scale;
    if (signal.sampleRateHz !== sampleRateHz) return 'sample_rate_change';
    if (signal.voltsPerCount !== voltsPerCount || signal.format !== format) return 'scale_change';
  }
  const errorUs = channel?.stretch
    ? Math.abs(timeUs - timeAt(channel.stretch.clock, firstSampleIndex))
    : (coveredUs ?? gapUs ?? timeUs) - timeUs;
  return errorUs > CLOCK_TOLERANCE_US ? 'clock_jump' : null;
}

function takeMarker(
  sensor: Sensor,
  run: RunPosition,
  marker: Marker,
  context: FftContext,
  output: Output,
): void {
  if (run.ended) return;
  // A source that has paused with no end in sight may come back at any time, even an earlier one.
  if (run.coveredUs === null && run.gapUs !== null && hasSteppedBack(marker.timeUs, run.gapUs))
    forgetMarkers(run);
  const channel = sensor.runId === run.runId ? sensor.channel : null;
  if (marker.kind === 'end') {
    if (channel) closeChannel(sensor, output);
    run.ended = true;
  } else if (marker.kind === 'progress') {
    // While samples flow, they make the progress. One from beyond them means that the source has gone idle.
    if (channel?.stretch && marker.timeUs <= (run.coveredUs ?? 0)) return;
    if (run.progressUs !== null && marker.timeUs <= run.progressUs) return;
    endStretch(channel, output);
  } else {
    if (run.gapUs !== null && marker.timeUs < run.gapUs) return;
    const isRunning = Boolean(channel?.stretch);
    if (isRunning && marker.untilUs !== null && marker.untilUs < (run.coveredUs ?? 0) - GAP_SLACK_US) return;
    endStretch(channel, output);
    if (isRunning) reportMissing(run, marker, GAP_SLACK_US, context, output);
    // A gap that is still open may come again with its end.
    run.gapUs = marker.timeUs + (marker.untilUs === null || isRest(marker) ? 0 : 1);
    run.coveredUs = marker.untilUs;
  }
  output.push(marker);
}

/** Markers are known as duplicates by their times, which say nothing once the clock has jumped. */
function forgetMarkers(run: RunPosition): void {
  run.progressUs = null;
  run.gapUs = null;
}

/** Makes a gap of the time before `next` that nothing accounts for, if it is longer than `slackUs`. */
function reportMissing(
  { coveredUs }: RunPosition,
  next: Waveform | Gap,
  slackUs: number,
  context: FftContext,
  output: Output,
): void {
  if (coveredUs === null || next.timeUs - coveredUs <= slackUs) return;
  context.notice('missing_chunk');
  const untilUs = Math.max(coveredUs, next.timeUs);
  output.push({ kind: 'gap', ...originOf(next), timeUs: coveredUs, untilUs, reason: 'missing' });
}

function closeChannel(sensor: Sensor, output: Output): void {
  endStretch(sensor.channel, output);
  sensor.channel = null;
}
