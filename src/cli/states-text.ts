/** What `train states` and `evaluate` print about a states model. */
import { type ModelFolder, manifestAs } from '../models/folder.ts';
import type { StatesEvaluation } from '../models/states/evaluate.ts';
import { type StatesManifest, statesManifest } from '../models/states/model.ts';
import { isSevere, SEVERE_LEAD, SEVERE_SHARE } from '../models/states/ranks.ts';
import type { Reconstruction } from '../models/states/reconstruction.ts';
import { kilohertz, topHz } from '../models/states/spectra.ts';
import { percent, table } from './table.ts';

/** Kaufman and Rousseeuw's limit, under which a clustering shows no substantial structure. */
const WEAK_SILHOUETTE = 0.25;
const STEADY_EVENTS = 200;

export function statesModelText(folder: ModelFolder): string {
  const { preprocessing, outputs, scores } = manifestAs(folder, statesManifest);
  const { states, severeFrom } = outputs;
  const latents = states[0].centroid.length;
  return [
    `States model ${folder.id}: ${preprocessing.bins} bins to ${kilohertz(topHz(preprocessing))}, ${latents} latents, ${outputs.material.name} profile`,
    ...(scores.search ? [searchTable(scores.search)] : []),
    reconstructionTable(latents, {
      training: scores.training,
      [`held out (${scores.heldOut.what})`]: scores.heldOut,
    }),
    table(
      ['States', 'Silhouette', ''],
      scores.silhouettes.map(({ k, silhouette }) => [
        `${k}`,
        silhouette.toFixed(3),
        k === states.length ? 'chosen' : '',
      ]),
    ),
    table(
      ['Rank', 'Name', 'Share', 'Peak', 'Energy in severe bands', 'Severe', 'Damage modes by peak frequency'],
      states.map(({ name, share, peakHz, severeShare, modes }, rank) => [
        `${rank}`,
        name,
        percent(share),
        kilohertz(peakHz),
        percent(severeShare),
        isSevere(rank, severeFrom) ? 'yes' : 'no',
        modes
          .filter((mode) => mode.share >= 0.05)
          .map((mode) => `${mode.name} ${percent(mode.share)}`)
          .join(', '),
      ]),
    ),
    ...cautions({ preprocessing, outputs, scores }),
  ].join('\n\n');
}

export function statesEvaluationText(result: StatesEvaluation): string {
  const counted = (events: number): string[] => [`${events}`, percent(events / result.events)];
  return [
    reconstructionTable(result.latents, { 'this input': result }),
    table(
      ['Rank', 'State', 'Events', 'Share'],
      [
        ...result.states.map(({ name, severe, events }, rank) => [
          `${rank}`,
          severe ? `${name} (severe)` : name,
          ...counted(events),
        ]),
        ['', 'flagged noise', ...counted(result.flags.noise)],
        ['', 'flagged novel', ...counted(result.flags.novel)],
      ],
    ),
  ].join('\n\n');
}

function reconstructionTable(latents: number, sets: Record<string, Reconstruction>): string {
  return table(
    ['Reconstruction of', 'Events', 'MSE', 'R²', `R² of PCA (${latents})`, 'R² of the mean spectrum'],
    Object.entries(sets).map(([name, { events, mse, r2, pcaR2, meanSpectrumR2 }]) => [
      name,
      `${events}`,
      mse.toPrecision(3),
      ...[r2, pcaR2, meanSpectrumR2].map((value) => value.toFixed(4)),
    ]),
  );
}

function searchTable(trials: readonly Record<string, number>[]): string {
  const least = Math.min(...trials.map(({ mse }) => mse));
  return table(
    [
      'Trial',
      'Latents',
      'L2 weight',
      'Sparsity weight',
      'Sparsity proportion',
      'Most epochs',
      'MSE',
      'R²',
      '',
    ],
    trials.map(({ latents, weightDecay, sparsityWeight, sparsityProportion, maxEpochs, mse, r2 }, index) => [
      index + 1,
      latents,
      weightDecay.toExponential(2),
      sparsityWeight.toFixed(3),
      sparsityProportion.toFixed(3),
      maxEpochs,
      mse.toPrecision(3),
      r2.toFixed(4),
      mse === least ? 'chosen' : '',
    ]),
  );
}

function* cautions({ preprocessing, outputs, scores }: StatesManifest): Generator<string> {
  const { material, states, severeFrom, severeDeclared } = outputs;
  if (preprocessing.maskedBins) {
    yield `${preprocessing.maskedBins.length} of the ${preprocessing.bins} bins are masked, and the scores are of the masked spectra.`;
  }
  if (scores.training.events < STEADY_EVENTS) {
    yield `${scores.training.events} events are few: expect the states to change when you train on a few hundred.`;
  }
  if (scores.noiseShare > 0) {
    const advice =
      scores.noiseShare > 0.5 ? ' If they are damage, train with a profile for this material.' : '';
    yield `${percent(scores.noiseShare, 1)} of the events peak below ${kilohertz(material.floorHz)} and count as noise.${advice}`;
  }
  const silhouette = scores.silhouettes.find(({ k }) => k === states.length)?.silhouette ?? 0;
  if (silhouette <= WEAK_SILHOUETTE) {
    yield `The clusters are weak (silhouette ${WEAK_SILHOUETTE} or less): the states cut one cloud of spectra into parts, and need not be separate kinds of damage.`;
  }
  if (severeDeclared) {
    yield 'Which states are severe was set by hand.';
  } else if (severeFrom === null) {
    yield `The model has no severe state: none has ${percent(SEVERE_SHARE)} of its energy in the severe bands and ${100 * SEVERE_LEAD} points more there than the mildest. If you know one to be severe, say so: crackle model edit MODEL --severe-from RANK --out NEW`;
  }
}
