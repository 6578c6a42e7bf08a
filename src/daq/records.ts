/** The one place where a recording becomes the records of the waveforms topic. */
import { setImmediate } from 'node:timers/promises';
import { isDate } from '../records/event-time.ts';
import type { Gap, RunEnd, Waveform } from '../records/generated.ts';
import { progressAt } from '../records/progress.ts';
import { packSamples, type Samples } from '../records/samples.ts';
import { MAX_CHUNK_BYTES, PROGRESS_INTERVAL_US, type Stream } from '../records/stream.ts';
import type { Reporter } from '../reporter.ts';
import { type Block, badInput, type Recording } from './recording.ts';
import { newtonsIn } from './units.ts';

export interface Run {
  /** The source's name, which is also the asset's unless `wiring` says otherwise. */
  asset: string;
  runId: string;
  /** The sensor on a channel, or null if that is unused. */
  wiring?(channel: string): Wire | null;
}

export interface Wire {
  asset: string;
  sensor: string;
  gainDb?: number;
}

/** Where a sensor has got to. */
interface Cursor extends Wire {
  nextIndex: number;
  /** Offset of the next sample of a continuous signal. */
  nextUs?: number;
  /** Start of the stretch without samples that is still open. */
  gap?: { fromUs: number; reason: Gap['reason'] };
}

const TURN_MS = 5;

type Records = Generator<Stream<Waveform>>;

export async function* recordsOf(
  recording: Recording,
  run: Run,
  reporter: Reporter,
): AsyncGenerator<Stream<Waveform>> {
  const cutter = new Cutter(recording, run);
  let nextTurnMs = 0;
  for await (const block of recording.blocks()) {
    for (const record of cutter.cut(block)) yield record;
    // Readers do not wait for the disk, so signals and sockets would otherwise never get a turn.
    if (performance.now() > nextTurnMs) {
      await setImmediate();
      nextTurnMs = performance.now() + TURN_MS;
    }
  }
  yield* cutter.end();
  for (const loss of cutter.losses()) reporter.warn(loss);
}

class Cutter {
  readonly #run: Run;
  readonly #startUs: number;
  readonly #loadUnitNewtons: number | null;
  #recordingStartUs: number | null = null;
  readonly #cursors = new Map<string, Cursor | null>();
  #progressUs = Number.NEGATIVE_INFINITY;
  #endUs = Number.NEGATIVE_INFINITY;
  #lostSamples = 0;
  #lostRecords = 0;

  constructor({ sensors, startUs, loadUnit }: Recording, run: Run) {
    this.#run = run;
    this.#startUs = startUs;
    this.#loadUnitNewtons = newtonsIn(loadUnit) ?? null;
    for (const channel of sensors) this.#cursorOn(channel);
  }

  cut(block: Block): Iterable<Stream<Waveform>> {
    const endUs = block.offsetUs + (block.samples.length * 1e6) / block.scale.sampleRateHz;
    if (!Number.isSafeInteger(Math.round(this.#startUs + endUs))) {
      throw badInput(
        `sensor ${block.sensor} has the impossible time ${block.offsetUs / 1e6} s. Check its unit.`,
      );
    }
    // A file whose column of times holds dates begins with the first of them.
    this.#recordingStartUs ??= this.#timeUs(
      this.#startUs === 0 && isDate(block.offsetUs) ? block.offsetUs : 0,
    );
    this.#endUs = Math.max(this.#endUs, endUs);
    const cursor = this.#cursorOn(block.sensor);
    if (!cursor) return [];
    const scale = cursor.gainDb === undefined ? undefined : block.scale.withGain?.(cursor.gainDb);
    const wired = scale ? { ...block, scale } : block;
    return block.trigger ? this.#triggered(wired, cursor) : this.#continuous(wired, cursor);
  }

  *end(): Records {
    if (!Number.isFinite(this.#endUs)) throw badInput('it holds no samples.');
    for (const cursor of this.#cursors.values()) {
      if (!cursor) continue;
      yield* this.#closeGap(cursor, this.#endUs);
      yield { kind: 'end', ...this.#origin(cursor, this.#endUs) };
    }
  }

  *losses(): Generator<string> {
    if (this.#lostSamples > 0) yield `${this.#lostSamples} samples are NaN or infinite, and count as gaps.`;
    if (this.#lostRecords > 0) yield `${this.#lostRecords} records are empty or hold NaN, and are left out.`;
  }

  *#triggered(block: Block, cursor: Cursor): Records {
    // Records of unequal length are commonly padded with NaN to fill a matrix.
    const totalSamples = endOfRun(block.samples, 0, true);
    if (totalSamples === 0 || endOfRun(block.samples, totalSamples, false) < block.samples.length) {
      this.#lostRecords++;
      return;
    }
    yield* this.#progress(block.offsetUs);
    const fractionUs = Math.fround(block.offsetUs - Math.round(block.offsetUs));
    const {
      pretriggerSamples: stated,
      thresholdDb = null,
      hdtUs = null,
      pdtUs = null,
      sumsToLastCrossing = false,
    } = block.trigger ?? {};
    const pretriggerSamples =
      stated != null && stated >= 0 && stated < totalSamples ? Math.round(stated) : null;
    for (const [partOffset, part] of chunksOf(block.samples, 0, totalSamples)) {
      const trigger = {
        totalSamples,
        partOffset,
        pretriggerSamples,
        fractionUs,
        thresholdDb,
        hdtUs,
        pdtUs,
        sumsToLastCrossing,
      };
      yield this.#waveform(cursor, block, part, block.offsetUs, cursor.nextIndex + partOffset, trigger);
    }
    cursor.nextIndex += totalSamples;
  }

  *#progress(offsetUs: number): Records {
    const nowUs = this.#timeUs(offsetUs);
    const timeUs = Math.floor(nowUs / PROGRESS_INTERVAL_US) * PROGRESS_INTERVAL_US;
    if (timeUs <= this.#progressUs) return;
    this.#progressUs = timeUs;
    for (const cursor of this.#cursors.values()) {
      // A continuous signal gets its progress from the detector, which knows of open bursts.
      if (!cursor || cursor.nextUs !== undefined) continue;
      yield progressAt({ ...this.#origin(cursor, 0), timeUs });
    }
  }

  *#continuous(block: Block, cursor: Cursor): Records {
    const { sensor, samples, offsetUs } = block;
    const periodUs = 1e6 / block.scale.sampleRateHz;
    const expectedUs = cursor.nextUs ?? offsetUs;
    const skipped = Math.round((offsetUs - expectedUs) / periodUs);
    if (skipped < 0) {
      throw badInput(
        `time runs backwards on sensor ${sensor}, from ${expectedUs / 1e6} to ${offsetUs / 1e6} s.`,
      );
    }
    if (skipped > 0) cursor.gap ??= { fromUs: expectedUs, reason: block.after ?? 'missing' };
    const firstIndex = cursor.nextIndex + skipped;
    for (let from = 0; from < samples.length; ) {
      const to = endOfRun(samples, from, true);
      if (to > from) yield* this.#closeGap(cursor, offsetUs + from * periodUs);
      for (const [at, chunk] of chunksOf(samples, from, to)) {
        yield this.#waveform(cursor, block, chunk, offsetUs + at * periodUs, firstIndex + at, null);
      }
      from = endOfRun(samples, to, false);
      if (from > to) cursor.gap ??= { fromUs: offsetUs + to * periodUs, reason: 'missing' };
      this.#lostSamples += from - to;
    }
    cursor.nextIndex = firstIndex + samples.length;
    cursor.nextUs = offsetUs + samples.length * periodUs;
    if (!block.rests || cursor.gap) return;
    const origin = this.#origin(cursor, cursor.nextUs);
    yield { kind: 'gap', ...origin, untilUs: origin.timeUs, reason: 'pause' };
  }

  *#closeGap(cursor: Cursor, offsetUs: number): Records {
    if (!cursor.gap) return;
    const { fromUs, reason } = cursor.gap;
    cursor.gap = undefined;
    yield {
      kind: 'gap',
      ...this.#origin(cursor, fromUs),
      untilUs: this.#timeUs(offsetUs),
      reason,
    };
  }

  #waveform(
    cursor: Cursor,
    { scale, load, label }: Block,
    samples: Samples,
    offsetUs: number,
    firstSampleIndex: number,
    trigger: Waveform['trigger'],
  ): Waveform {
    const { sampleRateHz, voltsPerCount, calibrated, fullScaleVolts } = scale;
    const { format, samples: bytes } = packSamples(samples);
    // Every field is spelled out, as spreading objects into a record takes longer than reading it.
    return {
      kind: 'waveform',
      asset: cursor.asset,
      sensor: cursor.sensor,
      runId: this.#run.runId,
      timeUs: this.#timeUs(offsetUs),
      firstSampleIndex,
      signal: { sampleRateHz, voltsPerCount, calibrated, fullScaleVolts, format, samples: bytes },
      trigger,
      load: load !== undefined && Number.isFinite(load) ? load : null,
      label: label || null,
      recordingStartUs: this.#recordingStartUs,
      loadUnitNewtons: this.#loadUnitNewtons,
    };
  }

  #cursorOn(channel: string): Cursor | null {
    let cursor = this.#cursors.get(channel);
    if (cursor === undefined) {
      const { asset, wiring } = this.#run;
      const wire = wiring ? wiring(channel) : { asset, sensor: channel };
      cursor = wire && { asset: wire.asset, sensor: wire.sensor, gainDb: wire.gainDb, nextIndex: 0 };
      this.#cursors.set(channel, cursor);
    }
    return cursor;
  }

  #timeUs(offsetUs: number): number {
    return this.#startUs + Math.round(offsetUs);
  }

  #origin({ asset, sensor }: Cursor, offsetUs: number): Omit<RunEnd, 'kind'> {
    return { asset, sensor, runId: this.#run.runId, timeUs: this.#timeUs(offsetUs) };
  }
}

function* chunksOf(samples: Samples, from: number, to: number): Generator<[number, Samples]> {
  const size = MAX_CHUNK_BYTES / samples.BYTES_PER_ELEMENT;
  for (let at = from; at < to; at += size) yield [at, samples.subarray(at, Math.min(at + size, to))];
}

/** The end of the run of finite, or of non-finite, samples that starts at `from`. */
function endOfRun(samples: Samples, from: number, finite: boolean): number {
  if (samples instanceof Int16Array) return finite ? samples.length : from;
  const { length } = samples;
  let at = from;
  while (at < length && Number.isFinite(samples[at]) === finite) at++;
  return at;
}
