import type { Model, ModelCatalog } from '../models/catalog.ts';
import type { AeEvent } from '../records/generated.ts';
import { isData, type Stream } from '../records/stream.ts';
import type { Context } from './operator.ts';

/**
 * Shares events out among the live models of one kind. Where a promoted model does not fit a sensor, the one
 * before it stays, so that a promotion never leaves a sensor unwatched. An event that fits none is refused.
 * Interference goes to no model.
 */
export function eventsByModel<Kind extends Model>(
  records: readonly Stream<AeEvent>[],
  context: Pick<Context, 'models' | 'reject' | 'notice'>,
  isKind: (model: Model) => model is Kind,
): Map<Kind, AeEvent[]> {
  const { models } = context;
  const byModel = new Map<Kind, AeEvent[]>();
  const give = (model: Kind, event: AeEvent): void => {
    if (!byModel.get(model)?.push(event)) byModel.set(model, [event]);
  };
  for (const event of records.filter(isData)) {
    if (event.interference) continue;
    for (const live of models.live(event.asset).filter(isKind)) {
      const error = live.misfit(event);
      if (!error) {
        give(live, event);
        continue;
      }
      const earlier = models.earlier?.(event.asset, live.task).filter(isKind);
      const fitting = earlier?.find((model) => !model.misfit(event));
      if (fitting) {
        give(fitting, event);
        context.notice('earlier_model');
      } else {
        context.reject(event, error);
      }
    }
  }
  return byModel;
}

/** Whether a task that had a model has none now. Only a catalog that follows promotions can lose one. */
export function hasLostModel(models: ModelCatalog, asset: string, task: string): boolean {
  return models.refresh !== undefined && !models.live(asset).some((model) => model.task === task);
}
