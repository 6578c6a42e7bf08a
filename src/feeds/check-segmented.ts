import { CrackleError } from '../errors.ts';
import type { Model } from '../models/catalog.ts';
import { judgesSegments } from '../models/classifier/classifier.ts';
import type { Dataflow } from '../runtime/topology.ts';
import type { Feed } from './feeds.ts';

/** Refuses a classifier of sliding windows that would be given none, and so stay silent. */
export function checkSegmented(
  models: readonly Model[],
  { topics }: Dataflow,
  feeds: readonly Feed[] = [],
): void {
  const model = models.find(judgesSegments);
  if (!model) return;
  const refuse = (why: string): CrackleError =>
    new CrackleError('model', `The ${model.task} model ${model.id} judges sliding windows, but ${why}`);
  if (![...topics.values()].includes('segment')) {
    throw refuse(
      'the topology cuts none. Add the operators "segment" and "densenet-segments" as composite has them.',
    );
  }
  const stored = feeds.find(({ topic }) => topic === 'events');
  if (stored) throw refuse(`${stored.path} holds only events. Give the recordings.`);
}
