import type { Classifier } from '../models/classifier/classifier.ts';
import { type ClassifierEvaluation, evaluateClassifier } from '../models/classifier/evaluate.ts';
import { evaluateStates, type StatesEvaluation } from '../models/states/evaluate.ts';
import { StatesModel } from '../models/states/model.ts';
import { loadModels } from './load-models.ts';
import { type EventOptions, readEvents } from './read-events.ts';

export type Evaluation = { modelId: string; task: string } & (
  | ({ kind: 'states' } & StatesEvaluation)
  | ({ kind: 'classifier' } & ClassifierEvaluation)
);

/** Scores a model of either kind on the events in the inputs. */
export async function evaluate(
  inputs: readonly string[],
  options: EventOptions & { model: string },
): Promise<Evaluation> {
  const [model] = await loadModels([options.model]);
  const about = { modelId: model.id, task: model.task };
  const events = readEvents(inputs, options);
  if (model instanceof StatesModel) {
    return { kind: 'states', ...about, ...(await evaluateStates(model, events)) };
  }
  return { kind: 'classifier', ...about, ...(await evaluateClassifier(model as Classifier, events)) };
}
