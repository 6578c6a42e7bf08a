import { CrackleError } from '../../errors.ts';
import type { DamageState } from '../../records/generated.ts';
import { loudestDbOf } from '../../records/loudest.ts';
import { bytesOf } from '../../records/samples.ts';
import { fileOf } from '../folder.ts';
import { Session } from '../network/session.ts';
import type { Heard } from './level.ts';
import { REFERENCES_FILE, type StatesModel } from './model.ts';
import { isSevere } from './ranks.ts';
import { type Reconstruction, ReconstructionTally } from './reconstruction.ts';
import { normalised, type SpectralEvent } from './spectra.ts';

const BATCH_EVENTS = 512;

export interface StatesEvaluation extends Reconstruction {
  readonly latents: number;
  readonly flags: Record<DamageState['flag'], number>;
  /** The events flagged `ok`, by state. */
  readonly states: { name: string; severe: boolean; events: number }[];
}

/** Scores a model on any number of events. Several evaluations may share a tally, which then pools them. */
export async function evaluateStates(
  model: StatesModel,
  events: AsyncIterable<SpectralEvent> | Iterable<SpectralEvent>,
  tally = new ReconstructionTally(),
): Promise<StatesEvaluation> {
  const { severeFrom } = model.outputs;
  const states = model.outputs.states.map(({ name }, rank) => ({
    name,
    severe: isSevere(rank, severeFrom),
    events: 0,
  }));
  const flags = { ok: 0, noise: 0, novel: 0 };
  const references = await Session.open(fileOf(model.folder, REFERENCES_FILE));
  const waiting: ({ row: Float32Array } & Heard)[] = [];
  const score = async (batch: typeof waiting): Promise<void> => {
    const rows = batch.map(({ row }) => row);
    const encodings = await model.encode(rows);
    await tally.add(rows, encodings, references);
    for (const [i, { vector, error }] of encodings.entries()) {
      const { state, flag } = model.assign({
        ...batch[i],
        vector: bytesOf(vector),
        reconstructionError: error,
      });
      flags[flag]++;
      if (flag === 'ok') states[state].events++;
    }
  };
  try {
    for await (const event of events) {
      const error = model.misfit(event);
      if (error) throw error;
      const { calibrated, peakFrequencyHz } = event;
      const amplitudeDb = loudestDbOf(event);
      waiting.push({ row: normalised(event, model.band), amplitudeDb, calibrated, peakFrequencyHz });
      if (waiting.length === BATCH_EVENTS) await score(waiting.splice(0));
    }
    await score(waiting);
  } finally {
    await references.release();
  }
  const result = tally.result();
  if (result.events === 0) {
    throw new CrackleError('input', 'The input has no events to score. Check it with "crackle inspect".');
  }
  return { ...result, latents: model.latents, flags, states };
}
