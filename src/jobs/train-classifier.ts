import { CrackleError } from '../errors.ts';
import { type LabelledInput, type LabelOptions, openLabelled } from '../feeds/labels/labelled-input.ts';
import { MAX_SAMPLES, MIN_SAMPLES } from '../models/classifier/choose-framing.ts';
import type { Segmentation } from '../models/classifier/segmentation.ts';
import { type ClassifierSettings, DEFAULT_TASK, trainClassifierModel } from '../models/classifier/train.ts';
import type { ModelFolder } from '../models/folder.ts';
import { silent } from '../reporter.ts';
import { writeModelFolder } from '../storage/model-files.ts';

export interface TrainClassifierOptions extends LabelOptions, Omit<ClassifierSettings, 'segmentation'> {
  out: string;
  force?: boolean;
  /** What to learn from. By default events, unless the inputs are continuous and a class has hardly any. */
  cut?: 'events' | 'segments';
  /** The length of a segment, at the lowest rate of the inputs. Giving it or `overlap` asks for segments. */
  segmentSamples?: number;
  /** The share of a segment that the next one repeats. */
  overlap?: number;
}

const ENOUGH_EVENTS = 20;
const MAX_OVERLAP = 0.95;

/** Trains AE-DenseNet on the labelled events or segments in the inputs, and stores the model at `out`. */
export async function trainClassifier(
  inputs: readonly string[],
  options: TrainClassifierOptions,
): Promise<ModelFolder> {
  const { folder } = await writeModelFolder(options.out, options, async () => {
    const input = await openLabelled(inputs, options.task ?? DEFAULT_TASK, options);
    const segmentation = await chooseSegmentation(input, options);
    const examples = segmentation ? input.segments(segmentation) : input.events();
    return { folder: await trainClassifierModel(examples, { ...options, segmentation }, options.reporter) };
  });
  return folder;
}

async function chooseSegmentation(
  input: LabelledInput,
  options: TrainClassifierOptions,
): Promise<Segmentation | undefined> {
  const { cut, segmentSamples = 2048, overlap = 0.5, reporter = silent } = options;
  const isShaped = options.segmentSamples !== undefined || options.overlap !== undefined;
  const refuse = (message: string): CrackleError => new CrackleError('usage', message);
  if (cut === 'events' && isShaped)
    throw refuse('--segment-samples and --overlap do not go with --cut events.');
  if (segmentSamples < MIN_SAMPLES || segmentSamples > MAX_SAMPLES)
    throw refuse(`A segment has ${MIN_SAMPLES} to ${MAX_SAMPLES} samples.`);
  if (!(overlap >= 0 && overlap <= MAX_OVERLAP))
    throw refuse(`The overlap is a share from 0 to ${MAX_OVERLAP}.`);

  const isAsked = cut === 'segments' || isShaped;
  if (isAsked && !input.continuousHz)
    throw refuse('Segments are cut from continuous recordings, and not all of the input is one.');
  if (cut === 'events' || !input.continuousHz) return undefined;
  if (!isAsked) {
    const scarce = await scarceClass(input);
    if (scarce === undefined) return undefined;
    reporter.info(
      `"${scarce}" has fewer than ${ENOUGH_EVENTS} events, so the model learns from sliding windows. --cut chooses.`,
    );
  }
  const lengthUs = (segmentSamples * 1e6) / input.continuousHz;
  return { lengthUs, hopUs: (1 - overlap) * lengthUs };
}

/** Steady emission, such as a drill's or a leak's, has no bursts to detect. */
async function scarceClass(input: LabelledInput): Promise<string | undefined> {
  const lacking = new Map(input.classes.map((label): [string | null, number] => [label, ENOUGH_EVENTS]));
  for await (const { label } of input.events()) {
    const count = (lacking.get(label) ?? 0) - 1;
    if (count > 0) lacking.set(label, count);
    else lacking.delete(label);
    if (lacking.size === 0) break;
  }
  return input.classes.find((label) => lacking.has(label));
}
