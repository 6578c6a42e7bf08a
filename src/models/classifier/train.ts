import { CrackleError } from '../../errors.ts';
import type { AeEvent } from '../../records/generated.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { Random } from '../../signal/random.ts';
import { type ModelFolder, packModel, provenanceOf } from '../folder.ts';
import { Session } from '../network/session.ts';
import { fitTemperature } from './calibration.ts';
import { chooseFraming } from './choose-framing.ts';
import { NETWORK_FILE } from './classifier.ts';
import { type Example, gatherExamples } from './examples.ts';
import { type Fitted, fit, type Row, stepsOf } from './fit.ts';
import { frameOf } from './framing.ts';
import { indexOfLargest, infer, inputsOf } from './inference.ts';
import { levelInput, levelRangeOf } from './levels.ts';
import { type ClassifierScores, Confusion } from './scores.ts';
import { holdOut } from './split.ts';

export interface ClassifierSettings {
  /** What the classes tell apart. Models of different tasks run side by side. */
  task?: string;
  seed?: number;
  /** By default the paper's 150, or fewer when there are many events. */
  epochs?: number;
}

export interface TrainedClassifier {
  readonly folder: ModelFolder;
  readonly validation: ClassifierScores & { readonly recordings: readonly string[] };
}

const PAPER = { epochs: 150, batchSize: 8, learningRate: 0.0009, layersPerBlock: 6, validationShare: 0.1 };
/** By default a network sees about this many waveforms, which bounds the time that training takes. */
const WAVEFORMS_SEEN = 16_000;

/**
 * Trains AE-DenseNet twice. The first network is scored on recordings that it has not seen, which also calibrates
 * the probabilities. The second, which is kept, learns from those recordings too.
 */
export async function trainClassifierModel(
  events: AsyncIterable<AeEvent> | Iterable<AeEvent>,
  { task = 'severity', seed = 1, ...settings }: ClassifierSettings = {},
  reporter: Reporter = silent,
): Promise<TrainedClassifier> {
  if (task === 'states' || task.trim() === '') {
    throw new CrackleError(
      'usage',
      `A classifier's task cannot be "${task}". Name what it tells apart, such as severity or location.`,
    );
  }
  const random = new Random(seed);
  const byClass = await gatherExamples(events, random, reporter);
  const classes = byClass.map(([{ label }]) => label);
  const framing = chooseFraming(byClass);
  const framed = byClass.flatMap((members, truth) =>
    members.map((example) => ({ ...example, ...frameOf(example, framing), truth })),
  );
  const levels = levelRangeOf(framed.map(({ levelDb }) => levelDb));
  const rows = framed.map((row): Example & Row => ({ ...row, level: levelInput(row.levelDb, levels) }));

  const { kept, heldOut, recordings, sharedClasses } = holdOut(rows, PAPER.validationShare, random);
  if (heldOut.length === 0) {
    throw new CrackleError(
      'input',
      'Every class has only one event, which leaves none to validate on. Add recordings.',
    );
  }
  if (sharedClasses.length > 0) {
    reporter.warn(
      `No whole recording can be held out for ${sharedClasses.join(', ')}, so validation uses their last tenth and may flatter the model. Add recordings.`,
    );
  }

  const { batchSize, learningRate, layersPerBlock } = PAPER;
  const epochs = settings.epochs ?? Math.min(PAPER.epochs, Math.ceil(WAVEFORMS_SEEN / rows.length));
  const schedule = { epochs, batchSize, learningRate };
  const architecture = { samples: framing.samples, layersPerBlock, classes: classes.length };
  const bar = reporter.progress(
    'AE-DenseNet',
    stepsOf(kept.length, schedule) + stepsOf(rows.length, schedule),
  );
  let steps = 0;
  const fitOn = (some: readonly Row[], note: string): Promise<Fitted> =>
    fit(some, architecture, schedule, new Random(random.uint32()), () => bar.update(++steps, note));
  try {
    const trial = await fitOn(kept, 'without the held-out events');
    const { scores, temperature } = await validate(trial.network, heldOut, classes);
    const final = await fitOn(rows, 'on all events');
    const validation = { ...scores, recordings };
    const folder = packModel(
      {
        kind: 'classifier',
        task,
        preprocessing: { ...framing, levels },
        outputs: { classes, temperature },
        training: { seed, ...schedule, layersPerBlock },
        scores: { validation },
        curves: { loss: final.losses },
        trainedOn: provenanceOf(rows),
      },
      { [NETWORK_FILE]: final.network },
    );
    return { folder, validation };
  } finally {
    bar.stop();
  }
}

async function validate(
  network: Uint8Array,
  rows: readonly Row[],
  classes: readonly string[],
): Promise<{ scores: ClassifierScores; temperature: number }> {
  const session = await Session.open(network);
  const logits = await infer(session, inputsOf(rows));
  await session.release();
  const truths = rows.map(({ truth }) => truth);
  const confusion = new Confusion(classes);
  for (const [i, truth] of truths.entries()) confusion.add(truth, indexOfLargest(logits[i]));
  return { scores: confusion.scores(), temperature: fitTemperature(logits, truths) };
}
