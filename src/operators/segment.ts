import { z } from 'zod';
import type { Model } from '../models/catalog.ts';
import { judgesEvents, judgesSegments } from '../models/classifier/classifier.ts';
import type { Segment } from '../records/generated.ts';
import { isData, type Stream } from '../records/stream.ts';
import { defineOperator } from './operator.ts';
import { type Slider, slide } from './sliding-window.ts';

/** A sensor's windows, by the id of the model that each is cut for. */
type Sliders = Map<string, Slider>;

export const segment = defineOperator<'spectra', 'segment', object, Sliders>({
  description:
    'Cuts a continuous signal into sliding windows, for each live classifier that was trained on such. Writes nothing without one.',
  reads: 'spectra',
  writes: 'segment',
  settings: z.strictObject({}),
  stateVersion: 1,

  process(records, { models, bySensor, reject }) {
    return records.flatMap((record): Stream<Segment>[] => {
      const live = models.live(record.asset);
      if (!isData(record)) return markersFollowSegments(live) ? [record] : [];
      const classifiers = live.filter(judgesSegments);
      if (classifiers.length === 0) return [];

      const before = bySensor.get(record);
      const after: Sliders = new Map();
      const segments = classifiers.flatMap((model) => {
        const error = model.misfit(record);
        if (error) {
          reject(record, error);
          return [];
        }
        const { windows, slider } = slide(before?.get(model.id), record, model.segmentation);
        if (slider) after.set(model.id, slider);
        return windows.map((window): Segment => ({ kind: 'segment', ...window, modelId: model.id }));
      });
      if (after.size > 0) bySensor.set(record, after);
      else bySensor.delete(record);
      // In order of time, so that two tasks interleave alike wherever the pieces end.
      return segments.sort((a, b) => a.timeUs - b.timeUs || (a.modelId < b.modelId ? -1 : 1));
    });
  },
});

/** Events and segments meet in one topic of diagnoses, which must get each marker once. */
export function markersFollowSegments(live: readonly Model[]): boolean {
  return live.some(judgesSegments) && !live.some(judgesEvents);
}
