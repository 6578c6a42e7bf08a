import { z } from 'zod';
import { Classifier } from '../models/classifier/classifier.ts';
import { indexOfLargest } from '../models/classifier/inference.ts';
import type { AeEvent, Diagnosis } from '../records/generated.ts';
import { originOf } from '../records/stream.ts';
import { eventsByModel } from './live-models.ts';
import { defineOperator, flatMapData } from './operator.ts';

export const densenet = defineOperator({
  description: "Class probabilities from each event's waveform, for every live classifier. Idle without one.",
  reads: 'event',
  writes: 'diagnosis',
  settings: z.strictObject({}),
  async process(records, context) {
    const byModel = eventsByModel(records, context, (live) => live instanceof Classifier);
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
