/** The one place where a recording becomes the records of the waveforms topic. */
import type { Gap, RunEnd, Waveform } from '../records/generated.ts';
import { progressAt } from '../records/progress.ts';
import { packSamples, type Samples } from '../records/samples.ts';
import { MAX_CHUNK_BYTES, PROGRESS_INTERVAL_US, type Stream } from '../records/stream.ts';
import type { Reporter } from '../reporter.ts';
import { type Block, badInput, type Recording } from './recording.ts';

export interface Run {
  asset: string;
  runId: string;
}

/** Where a sensor has got to. */
interface Cursor {
  nextIndex: number;
  /** Offset of the next sample of a continuous signal. */
  nextUs?: number;
  /** Start of the stretch without samples that is still open. */
  gap?: { fromUs: number; reason: Gap['reason'] };
}

type Records = Generator<Stream<Waveform>>;

export async function* recordsOf(
  recording: Recording,
  run: Run,
  reporter: Reporter,
): AsyncGenerator<Stream<Waveform>> {
  const cutter = new Cutter(recording, run);
  for await (const block of recording.blocks()) {
    for (const record of cutter.cut(block)) yield record;
  }
  yield* cutter.end();
  for (const loss of cutter.losses()) reporter.warn(loss);
}

class Cutter {
  readonly #run: Run;
  readonly #startUs: number;
  readonly #cursors = new Map<string, Cursor>();
  #progressUs = Number.NEGATIVE_INFINITY;
  #endUs = Number.NEGATIVE_INFINITY;
  #lostSamples = 0;
  #lostRecords = 0;

  constructor({ sensors, startUs }: Recording, run: Run) {
    this.#run = run;
    this.#startUs = startUs;
    for (const sensor of sensors) this.#cursors.set(sensor, { nextIndex: 0 });
  }

  cut(block: Block): Records {
    const endUs = block.offsetUs + (block.samples.length * 1e6) / block.scale.sampleRateHz;
    if (!Number.isSafeInteger(Math.round(this.#startUs + endUs))) {
      throw badInput(
        `sensor ${block.sensor} has the impossible time ${block.offsetUs / 1e6} s. Check its unit.`,
      );
    }
    this.#endUs = Math.max(this.#endUs, endUs);
    const cursor = this.#cursors.get(block.sensor) ?? { nextIndex: 0 };
    this.#cursors.set(block.sensor, cursor);
    return block.trigger ? this.#triggered(block, cursor) : this.#continuous(block, cursor);
  }

  *end(): Records {
    if (!Number.isFinite(this.#endUs)) throw badInput('it holds no samples.');
    for (const [sensor, cursor] of this.#cursors) {
      yield* this.#closeGap(sensor, cursor, this.#endUs);
      yield { kind: 'end', ...this.#origin(sensor, this.#endUs) };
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
    const { pretriggerSamples: stated, thresholdDb = null, hdtUs = null, pdtUs = null } = block.trigger ?? {};
    const pretriggerSamples =
      stated != null && stated >= 0 && stated < totalSamples ? Math.round(stated) : null;
    for (const [partOffset, part] of chunksOf(block.samples, 0, totalSamples)) {
      const trigger = { totalSamples, partOffset, pretriggerSamples, fractionUs, thresholdDb, hdtUs, pdtUs };
      yield this.#waveform(block, part, block.offsetUs, cursor.nextIndex + partOffset, trigger);
    }
    cursor.nextIndex += totalSamples;
  }

  *#progress(offsetUs: number): Records {
    const nowUs = this.#startUs + Math.round(offsetUs);
    const timeUs = Math.floor(nowUs / PROGRESS_INTERVAL_US) * PROGRESS_INTERVAL_US;
    if (timeUs <= this.#progressUs) return;
    this.#progressUs = timeUs;
    for (const [sensor, { nextUs }] of this.#cursors) {
      // A continuous signal gets its progress from the detector, which knows of open bursts.
      if (nextUs !== undefined) continue;
      yield progressAt({ ...this.#run, sensor, timeUs });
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
      if (to > from) yield* this.#closeGap(sensor, cursor, offsetUs + from * periodUs);
      for (const [at, chunk] of chunksOf(samples, from, to)) {
        yield this.#waveform(block, chunk, offsetUs + at * periodUs, firstIndex + at, null);
      }
      from = endOfRun(samples, to, false);
      if (from > to) cursor.gap ??= { fromUs: offsetUs + to * periodUs, reason: 'missing' };
      this.#lostSamples += from - to;
    }
    cursor.nextIndex = firstIndex + samples.length;
    cursor.nextUs = offsetUs + samples.length * periodUs;
  }

  *#closeGap(sensor: string, cursor: Cursor, offsetUs: number): Records {
    if (!cursor.gap) return;
    const { fromUs, reason } = cursor.gap;
    cursor.gap = undefined;
    yield {
      kind: 'gap',
      ...this.#origin(sensor, fromUs),
      untilUs: this.#startUs + Math.round(offsetUs),
      reason,
    };
  }

  #waveform(
    { sensor, scale, load, label }: Block,
    samples: Samples,
    offsetUs: number,
    firstSampleIndex: number,
    trigger: Waveform['trigger'],
  ): Waveform {
    return {
      kind: 'waveform',
      ...this.#origin(sensor, offsetUs),
      firstSampleIndex,
      signal: { ...scale, ...packSamples(samples) },
      trigger,
      load: load !== undefined && Number.isFinite(load) ? load : null,
      label: label || null,
    };
  }

  #origin(sensor: string, offsetUs: number): Omit<RunEnd, 'kind'> {
    const { asset, runId } = this.#run;
    return { asset, sensor, runId, timeUs: this.#startUs + Math.round(offsetUs) };
  }
}

function* chunksOf(samples: Samples, from: number, to: number): Generator<[number, Samples]> {
  const size = MAX_CHUNK_BYTES / samples.BYTES_PER_ELEMENT;
  for (let at = from; at < to; at += size) yield [at, samples.subarray(at, Math.min(at + size, to))];
}

/** The end of the run of finite, or of non-finite, samples that starts at `from`. */
function endOfRun(samples: Samples, from: number, finite: boolean): number {
  if (samples instanceof Int16Array) return finite ? samples.length : from;
  let at = from;
  while (at < samples.length && Number.isFinite(samples[at]) === finite) at++;
  return at;
}
