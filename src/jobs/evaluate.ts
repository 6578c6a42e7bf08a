import { CrackleError } from '../errors.ts';
import { evaluateStates, type StatesEvaluation } from '../models/states/evaluate.ts';
import { StatesModel } from '../models/states/model.ts';
import { loadModels } from './load-models.ts';
import { type EventOptions, readEvents } from './read-events.ts';

export type Evaluation = { modelId: string; task: string } & ({ kind: 'states' } & StatesEvaluation);

/** Scores a model of either kind on the events in the inputs. */
export async function evaluate(
  inputs: readonly string[],
  options: EventOptions & { model: string },
): Promise<Evaluation> {
  const [model] = await loadModels([options.model]);
  const about = { modelId: model.id, task: model.task };
  if (model instanceof StatesModel) {
    return { kind: 'states', ...about, ...(await evaluateStates(model, readEvents(inputs, options))) };
  }
  throw new CrackleError('model', `${options.model} is of a kind that cannot be scored.`);
}
