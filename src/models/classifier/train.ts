import { CrackleError } from '../../errors.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { Random } from '../../signal/random.ts';
import { type ModelFolder, packModel, provenanceOf } from '../folder.ts';
import { chooseFraming } from './choose-framing.ts';
import { type ClassifierManifest, NETWORK_FILE } from './classifier.ts';
import { type Example, gatherExamples, type Labelled } from './examples.ts';
import type { Assignment, Row } from './fit.ts';
import { fitInThreads } from './fit-in-threads.ts';
import { type Framing, frameOf } from './framing.ts';
import { indexOfLargest } from './inference.ts';
import { type LevelRange, levelInput, levelRangeOf } from './levels.ts';
import { checkRecipe, type Recipe, recipesFor, type SPLITS } from './recipe.ts';
import type { Segmentation } from './segmentation.ts';
import { holdOut, type Split } from './split.ts';
import { type Validation, validate } from './validation.ts';

export interface ClassifierSettings extends Partial<Recipe> {
  /** What the classes tell apart. Models of different tasks run side by side. */
  task?: string;
  seed?: number;
  split?: (typeof SPLITS)[number];
  /** How many recipes to try. The one with the least cross-entropy in validation is kept. */
  search?: number;
  /** How the examples were cut, if they are segments. */
  segmentation?: Segmentation;
}

export const DEFAULT_TASK = 'severity';

/**
 * Trains AE-DenseNet. A trial network is scored on recordings that it has not seen, which also calibrates the
 * probabilities. The network that is kept learns from those recordings too, but never from the test set.
 */
export async function trainClassifierModel(
  examples: AsyncIterable<Labelled> | Iterable<Labelled>,
  settings: ClassifierSettings = {},
  reporter: Reporter = silent,
): Promise<ModelFolder> {
  const { task = DEFAULT_TASK, seed = 1, split = '9:1', search = 1, segmentation = null } = settings;
  checkTask(task);
  checkRecipe(settings);
  const random = new Random(seed);
  const byClass = await gatherExamples(examples, random, reporter);
  const classes = byClass.map(([{ label }]) => label);
  const framing = chooseFraming(byClass);
  const { rows, levels } = rowsOf(byClass, framing);

  const test = split === '7:2:1' ? setAside(rows, 1 / 10, 'the test set', random, reporter) : undefined;
  const learnt = test?.kept ?? rows;
  const validation = setAside(learnt, test ? 2 / 9 : 1 / 10, 'validation', random, reporter);

  const trainingSeed = random.uint32();
  const assignment = (some: readonly Row[], recipe: Recipe): Assignment => ({
    rows: some.map(({ waveform, level, truth }) => ({ waveform, level, truth })),
    classes: classes.length,
    recipe,
    seed: trainingSeed,
  });
  const recipes = recipesFor(learnt.length, settings, search, random);
  // With one recipe there is nothing to choose, so the final network need not wait for the trial.
  const early = recipes.length === 1 ? [assignment(learnt, recipes[0])] : [];
  const trials = recipes.map((recipe) => assignment(validation.kept, recipe));
  const fitted = await fitInThreads(
    [...trials, ...early],
    early.length > 0 ? 'AE-DenseNet' : 'Search',
    reporter,
  );
  const results: Validation[] = [];
  for (const { network } of fitted.splice(0, trials.length)) {
    results.push(await validate(network, validation.heldOut, classes));
  }
  const best = indexOfLargest(results.map(({ scores }) => -scores.crossEntropy));
  const [{ network, losses }] =
    early.length > 0
      ? fitted
      : await fitInThreads([assignment(learnt, recipes[best])], 'AE-DenseNet', reporter);

  const { scores, temperature } = results[best];
  const tested = test && (await validate(network, test.heldOut, classes, temperature));
  const sections: ClassifierManifest = {
    task,
    preprocessing: { ...framing, levels, segmentation },
    outputs: { classes, temperature },
    scores: {
      validation: { ...scores, recordings: validation.recordings },
      test: tested ? { ...tested.scores, recordings: test.recordings } : null,
      search: results.map(({ scores: { accuracy, crossEntropy } }, i) => ({
        ...recipes[i],
        accuracy,
        crossEntropy,
      })),
    },
  };
  const training = { seed, split, ...recipes[best] };
  return packModel(
    { kind: 'classifier', ...sections, training, curves: { loss: losses }, trainedOn: provenanceOf(learnt) },
    { [NETWORK_FILE]: network },
  );
}

function checkTask(task: string): void {
  if (task !== 'states' && task.trim() !== '') return;
  throw new CrackleError(
    'usage',
    `A classifier's task cannot be "${task}". Name what it tells apart, such as severity or location.`,
  );
}

/** The waveforms lie in shared memory, so that training threads need no copies. */
function rowsOf(
  byClass: readonly Example[][],
  framing: Framing,
): { rows: (Example & Row)[]; levels: LevelRange } {
  const memory = new SharedArrayBuffer(4 * framing.samples * byClass.flat().length);
  let count = 0;
  const framed = byClass.flatMap((members, truth) =>
    members.map((example) => {
      const frame = frameOf(example, framing);
      const waveform = new Float32Array(memory, 4 * framing.samples * count++, framing.samples);
      waveform.set(frame.waveform);
      return { ...example, waveform, levelDb: frame.levelDb, truth };
    }),
  );
  const levels = levelRangeOf(framed.map(({ levelDb }) => levelDb));
  return { rows: framed.map((row) => ({ ...row, level: levelInput(row.levelDb, levels) })), levels };
}

function setAside<T extends Example>(
  rows: readonly T[],
  share: number,
  purpose: string,
  random: Random,
  reporter: Reporter,
): Split<T> {
  const split = holdOut(rows, share, random);
  const trained = new Set(split.kept.map(({ label }) => label));
  const lost = rows.find(({ label }) => !trained.has(label));
  if (lost || split.heldOut.length === 0) {
    throw new CrackleError(
      'input',
      `There is too little of "${(lost ?? rows[0]).label}" to train on and to hold some out for ${purpose}. Add recordings.`,
    );
  }
  if (split.sharedClasses.length > 0) {
    reporter.warn(
      `No whole recording of ${split.sharedClasses.join(', ')} can be spared, so ${purpose} takes the end of each and may flatter the model. Add recordings.`,
    );
  }
  return split;
}
