import { z } from 'zod';
import { Classifier } from '../models/classifier/classifier.ts';
import { indexOfLargest } from '../models/classifier/inference.ts';
import type { AeEvent, Diagnosis } from '../records/generated.ts';
import { isData, originOf } from '../records/stream.ts';
import { defineOperator, flatMapData } from './operator.ts';

export const densenet = defineOperator({
  description: "Class probabilities from each event's waveform, for every live classifier. Idle without one.",
  reads: 'event',
  writes: 'diagnosis',
  settings: z.strictObject({}),
  async process(records, context) {
    const byModel = new Map<Classifier, AeEvent[]>();
    for (const event of records.filter(isData)) {
      for (const model of context.models.live(event.asset)) {
        if (!(model instanceof Classifier)) continue;
        const error = model.misfit(event);
        if (error) context.reject(event, error);
        else if (!byModel.get(model)?.push(event)) byModel.set(model, [event]);
      }
    }

    const diagnoses = new Map<AeEvent, Diagnosis[]>();
    // An event's diagnoses are in order of task, whatever the order in which the models went live.
    for (const [model, events] of [...byModel].sort(([a], [b]) => (a.task < b.task ? -1 : 1))) {
      const rows = await model.probabilities(events);
      for (const [i, event] of events.entries()) {
        diagnoses.set(event, [...(diagnoses.get(event) ?? []), diagnosisOf(event, model, rows[i])]);
      }
    }
    return flatMapData(records, (event) => diagnoses.get(event) ?? []);
  },
});

function diagnosisOf(event: AeEvent, { id, task, classes }: Classifier, probabilities: number[]): Diagnosis {
  const best = indexOfLargest(probabilities);
  return {
    kind: 'diagnosis',
    ...originOf(event),
    eventId: event.eventId,
    modelId: id,
    task,
    label: classes[best],
    probability: probabilities[best],
    probabilities: Object.fromEntries(classes.map((label, i) => [label, probabilities[i]])),
  };
}
