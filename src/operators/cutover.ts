import { z } from 'zod';
import { STATES_TASK } from '../models/states/model.ts';
import type { Cutover } from '../records/generated.ts';
import { isData, originOf } from '../records/stream.ts';
import { defineOperator } from './operator.ts';
import { storeBy } from './store.ts';

const settings = z.strictObject({
  of: z.enum(['states', 'diagnoses']).default('states').describe('The results whose model it follows.'),
});

/** Its state is the last model's id. */
export const cutover = defineOperator<'state' | 'diagnosis', 'cutover', z.infer<typeof settings>, string>({
  description: 'Records the event at which each sensor changed to another model.',
  reads: { kindFor: ({ of }) => (of === 'states' ? 'state' : 'diagnosis') },
  writes: 'cutover',
  settings,
  stateVersion: 1,

  // No window closes on this topic, so it needs no markers, and stays small enough to read whole.
  process(records, { state }) {
    const byTask = storeBy(state, 'sensor', 'task');
    return records.filter(isData).flatMap((record): Cutover[] => {
      const { asset, sensor, eventId, modelId } = record;
      const task = record.kind === 'state' ? STATES_TASK : record.task;
      const place = { asset, sensor, task };
      const previousModelId = byTask.get(place) ?? null;
      if (previousModelId === modelId) return [];
      byTask.set(place, modelId);
      return [{ kind: 'cutover', ...originOf(record), eventId, task, modelId, previousModelId }];
    });
  },
});
