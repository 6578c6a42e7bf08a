import { z } from 'zod';
import { CrackleError } from '../errors.ts';
import { Classifier, judgesEvents } from '../models/classifier/classifier.ts';
import { indexOfLargest } from '../models/classifier/inference.ts';
import type { AeEvent, Diagnosis, Segment } from '../records/generated.ts';
import { isData, originOf, type Stream } from '../records/stream.ts';
import { eventsByModel } from './live-models.ts';
import { type Context, defineOperator, flatMapData } from './operator.ts';
import { markersFollowSegments } from './segment.ts';

const settings = z.strictObject({
  of: z.enum(['events', 'segments']).default('events').describe('What it classifies.'),
});

type EventOrSegment = AeEvent | Segment;

export const densenet = defineOperator<'event' | 'segment', 'diagnosis', z.infer<typeof settings>>({
  description:
    'Class probabilities from the waveform of each event or segment, for every live classifier. Idle without one.',
  reads: { kindFor: ({ of }) => (of === 'events' ? 'event' : 'segment') },
  writes: 'diagnosis',
  settings,

  async process(records, context) {
    const isOfEvents = context.settings.of === 'events';
    const byModel: Map<Classifier, EventOrSegment[]> = isOfEvents
      ? eventsByModel(records as Stream<AeEvent>[], context, judgesEvents)
      : segmentsByModel(records as Stream<Segment>[], context);
    const diagnoses = new Map<EventOrSegment, Diagnosis[]>();
    // An event's diagnoses are in order of task, whatever the order in which the models went live.
    for (const [model, inputs] of [...byModel].sort(([a], [b]) => (a.task < b.task ? -1 : 1))) {
      const rows = await model.probabilities(inputs);
      for (const [i, input] of inputs.entries()) {
        diagnoses.set(input, [...(diagnoses.get(input) ?? []), diagnosisOf(input, model, rows[i])]);
      }
    }
    const own = records.filter(
      ({ asset }) => !isOfEvents || !markersFollowSegments(context.models.live(asset)),
    );
    return flatMapData<EventOrSegment, Diagnosis>(own, (input) => diagnoses.get(input) ?? []);
  },
});

function segmentsByModel(
  records: readonly Stream<Segment>[],
  { models, reject }: Pick<Context, 'models' | 'reject'>,
): Map<Classifier, Segment[]> {
  const byModel = new Map<Classifier, Segment[]>();
  for (const segment of records.filter(isData)) {
    const model = models.byId(segment.modelId);
    if (!(model instanceof Classifier)) {
      reject(
        segment,
        new CrackleError(
          'model',
          `Classifier ${segment.modelId}, for which a segment was cut, is not loaded.`,
        ),
      );
    } else if (!byModel.get(model)?.push(segment)) byModel.set(model, [segment]);
  }
  return byModel;
}

function diagnosisOf(
  input: EventOrSegment,
  { id, task, classes }: Classifier,
  probabilities: number[],
): Diagnosis {
  const best = indexOfLargest(probabilities);
  return {
    kind: 'diagnosis',
    ...originOf(input),
    eventId: input.eventId,
    modelId: id,
    task,
    label: classes[best],
    probability: probabilities[best],
    probabilities: Object.fromEntries(classes.map((label, i) => [label, probabilities[i]])),
    inhibited: input.kind === 'event' && input.inhibited,
  };
}
