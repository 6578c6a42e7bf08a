import { type LabelOptions, openLabelled } from '../feeds/labels/labelled-input.ts';
import { readEvents } from '../feeds/read-events.ts';
import type { Classifier } from '../models/classifier/classifier.ts';
import { type ClassifierEvaluation, evaluateClassifier } from '../models/classifier/evaluate.ts';
import { evaluateStates, type StatesEvaluation } from '../models/states/evaluate.ts';
import { StatesModel } from '../models/states/model.ts';
import { loadModels } from '../storage/load-models.ts';

export type Evaluation = { modelId: string; task: string } & (
  | ({ kind: 'states' } & StatesEvaluation)
  | ({ kind: 'classifier' } & ClassifierEvaluation)
);

/** Scores a model of either kind on the events in the inputs. */
export async function evaluate(
  inputs: readonly string[],
  options: LabelOptions & { model: string },
): Promise<Evaluation> {
  const [model] = await loadModels([options.model]);
  const about = { modelId: model.id, task: model.task };
  if (model instanceof StatesModel) {
    return { kind: 'states', ...about, ...(await evaluateStates(model, readEvents(inputs, options))) };
  }
  const classifier = model as Classifier;
  const { task, classes, segmentation } = classifier;
  const input = await openLabelled(inputs, task, { classes, ...options });
  const examples = segmentation ? input.segments(segmentation) : input.events();
  return { kind: 'classifier', ...about, ...(await evaluateClassifier(classifier, examples)) };
}
