import type { ModelCatalog } from '../models/catalog.ts';
import { StatesModel } from '../models/states/model.ts';
import { firstUpper } from '../models/states/ranks.ts';
import type { UpperStates } from '../models/states/sound-chain.ts';
import type { DamageState } from '../records/generated.ts';

/** Null where this sensor cannot reach them. States from an operator of the user's have no model to ask. */
export function upperStatesOf(
  { modelId, calibrated, severeFrom }: Pick<DamageState, 'modelId' | 'calibrated' | 'severeFrom'>,
  stateCount: number,
  models: ModelCatalog,
): UpperStates | null {
  const model = models.byId(modelId);
  return model instanceof StatesModel
    ? model.upperStates(calibrated)
    : { from: firstUpper(severeFrom, stateCount), prior: null };
}
