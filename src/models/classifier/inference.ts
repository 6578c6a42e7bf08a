import type { Session } from '../network/session.ts';

/** The network's inputs for any number of events. */
export type Inputs = { readonly waveforms: Float32Array; readonly levels: Float32Array };

/** Samples per call: enough to spread the cost of the call, and few enough that the features stay in the cache. */
const BATCH_SAMPLES = 8192;

export function inputsOf(rows: readonly { waveform: Float32Array; level: number }[]): Inputs {
  const samples = rows[0].waveform.length;
  const waveforms = new Float32Array(rows.length * samples);
  for (const [row, { waveform }] of rows.entries()) waveforms.set(waveform, row * samples);
  return { waveforms, levels: Float32Array.from(rows, ({ level }) => level) };
}

/** The logits of each event. */
export async function infer(session: Session, { waveforms, levels }: Inputs): Promise<number[][]> {
  const samples = waveforms.length / levels.length;
  const batch = Math.ceil(BATCH_SAMPLES / samples);
  const rows: number[][] = [];
  for (let first = 0; first < levels.length; first += batch) {
    const end = Math.min(first + batch, levels.length);
    const { logits } = await session.run({
      waveforms: waveforms.subarray(first * samples, end * samples),
      levels: levels.subarray(first, end),
    });
    const classes = logits.length / (end - first);
    for (let i = 0; i < logits.length; i += classes) rows.push([...logits.subarray(i, i + classes)]);
  }
  return rows;
}

export function softmax(logits: readonly number[], temperature: number): number[] {
  const largest = Math.max(...logits);
  const odds = logits.map((logit) => Math.exp((logit - largest) / temperature));
  const total = odds.reduce((sum, value) => sum + value);
  return odds.map((value) => value / total);
}

export function indexOfLargest(values: readonly number[]): number {
  return values.indexOf(Math.max(...values));
}
