import { CrackleError } from '../../errors.ts';
import type { AeEvent } from '../../records/generated.ts';
import { packSamples, samplesOf } from '../../records/samples.ts';
import type { Reporter } from '../../reporter.ts';
import type { Random } from '../../signal/random.ts';
import { KEPT_SAMPLES } from './choose-framing.ts';
import type { Hit } from './framing.ts';

/** An event or a segment, with its class if that is known. */
export interface Labelled extends Hit, Pick<AeEvent, 'asset' | 'sensor' | 'runId' | 'timeUs' | 'label'> {
  /** Where a segment starts. Its `timeUs` is where it ends. */
  readonly startUs?: number;
}

/** A labelled one, cut down to what training needs. */
export interface Example extends Required<Labelled> {
  readonly label: string;
}

/** Far more means that the labels are measurements, such as loads, and not classes. */
const MAX_CLASSES = 256;
const MAX_EXAMPLES = 20_000;

interface Reservoir {
  readonly kept: Example[];
  seen: number;
}

/** The labelled events by class, in order of label. Past a limit the largest classes are thinned at random, so that memory is bounded and a rare class stays whole. */
export async function gatherExamples(
  events: AsyncIterable<Labelled> | Iterable<Labelled>,
  random: Random,
  reporter: Reporter,
): Promise<Example[][]> {
  const classes = new Map<string, Reservoir>();
  let [labelled, unlabelled] = [0, 0];
  for await (const event of events) {
    if (event.label === null) {
      unlabelled++;
      continue;
    }
    const reservoir = classes.get(event.label) ?? { kept: [], seen: 0 };
    classes.set(event.label, reservoir);
    if (classes.size > MAX_CLASSES) {
      throw new CrackleError(
        'input',
        `The input has more than ${MAX_CLASSES} different labels. Group them into classes.`,
      );
    }
    const { kept } = reservoir;
    const isWhole = kept.length === reservoir.seen++;
    labelled++;
    if (isWhole) {
      kept.push(exampleOf(event, event.label));
      if (labelled > MAX_EXAMPLES) dropFromLargest([...classes.values()], random);
    } else {
      const place = random.below(reservoir.seen);
      if (place < kept.length) kept[place] = exampleOf(event, event.label);
    }
  }

  const labels = [...classes.keys()].sort();
  if (labels.length < 2) throw tooFewClasses(labels, unlabelled);
  if (unlabelled > 0) reporter.warn(`${unlabelled} events have no label and are left out.`);
  if (labelled > MAX_EXAMPLES) reporter.info(`Training on a random ${MAX_EXAMPLES} of ${labelled} events.`);
  return labels.map((label) => classes.get(label)?.kept ?? []);
}

function dropFromLargest(classes: readonly Reservoir[], random: Random): void {
  const { kept } = classes.reduce((a, b) => (b.kept.length > a.kept.length ? b : a));
  kept.splice(random.below(kept.length), 1);
}

function exampleOf(
  { asset, sensor, runId, timeUs, startUs = timeUs, signal, pretriggerSamples = 0 }: Labelled,
  label: string,
): Example {
  const start = Math.max(0, pretriggerSamples - KEPT_SAMPLES / 4);
  // A copy, as a view would keep the whole chunk or file block alive.
  const samples = packSamples(samplesOf(signal).slice(start, start + KEPT_SAMPLES));
  return {
    asset,
    sensor,
    runId,
    timeUs,
    startUs,
    label,
    signal: { ...signal, ...samples },
    pretriggerSamples: pretriggerSamples - start,
  };
}

function tooFewClasses(labels: readonly string[], unlabelled: number): CrackleError {
  const found =
    labels.length === 1
      ? `Every labelled event is "${labels[0]}"`
      : `None of the input's ${unlabelled} events has a label`;
  return new CrackleError(
    'input',
    `${found}, and a classifier needs at least two classes. Put each class in a folder of its own, give a table with --labels, or give each record a "label".`,
  );
}
