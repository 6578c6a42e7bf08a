/** What `train states` and `evaluate` print about a states model. */
import { type ModelFolder, manifestAs } from '../models/folder.ts';
import type { StatesEvaluation } from '../models/states/evaluate.ts';
import { type StatesManifest, statesManifest } from '../models/states/model.ts';
import { groundsOf, sizesOf } from '../models/states/outline.ts';
import { isSevere, type State } from '../models/states/ranks.ts';
import type { Reconstruction } from '../models/states/reconstruction.ts';
import { kilohertz, topHz } from '../models/states/spectra.ts';
import { percent, table } from './table.ts';

/** Kaufman and Rousseeuw's limit, under which a clustering shows no substantial structure. */
const WEAK_SILHOUETTE = 0.25;
const STEADY_EVENTS = 200;

export function statesModelText(folder: ModelFolder): string {
  const { preprocessing, outputs, scores } = manifestAs(folder, statesManifest);
  const { latents, shapes } = sizesOf(outputs);
  return [
    `States model ${folder.id}: ${preprocessing.bins} bins to ${kilohertz(topHz(preprocessing))}, ${latents} latents, ${outputs.material ? `${outputs.material.name} profile` : 'no material assumed'}${outputs.level ? '' : ', shape only'}`,
    ...(scores.search ? [searchTable(scores.search)] : []),
    reconstructionTable(latents, {
      training: scores.training,
      [`held out (${scores.heldOut.what})`]: scores.heldOut,
    }),
    table(
      ['Shapes', 'Silhouette', ''],
      scores.silhouettes.map(({ k, silhouette }) => [
        `${k}`,
        silhouette.toFixed(3),
        k === shapes ? 'chosen' : '',
      ]),
    ),
    statesTable(outputs),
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

function statesTable(outputs: StatesManifest['outputs']): string {
  const { states, severeFrom, level, material, sound } = outputs;
  const soundEvents = sound?.events.reduce((sum, count) => sum + count) ?? 0;
  const rows = states.map(({ name, share, peakHz, severeShare, modes }, rank) => [
    `${rank}`,
    name,
    percent(share),
    sound ? percent(sound.events[rank] / soundEvents) : '-',
    kilohertz(peakHz),
    isSevere(rank, severeFrom) ? `yes: ${groundsOf(outputs, rank)}` : 'no',
    ...(material ? [percent(severeShare), commonModes(modes)] : []),
  ]);
  const titles = ['Rank', 'Name', 'Share', 'In sound material', 'Peak', 'Severe'];
  const loud = states.find(({ takesLoud }) => takesLoud);
  return [
    table(
      [...titles, ...(material ? ['Energy in severe bands', 'Damage modes by peak frequency'] : [])],
      rows,
    ),
    ...(level && loud
      ? [`An event over ${level.loudOverDb.toFixed(1)} dB is in "${loud.name}", whatever its shape.`]
      : []),
    ...(sound ? [`The chain of sound material is that of ${soundEvents} events.`] : []),
  ].join('\n');
}

function commonModes(modes: State['modes']): string {
  return modes
    .filter(({ share }) => share >= 0.05)
    .map(({ name, share }) => `${name} ${percent(share)}`)
    .join(', ');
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
  const { material, states, severeFrom } = outputs;
  if (preprocessing.maskedBins) {
    yield `${preprocessing.maskedBins.length} of the ${preprocessing.bins} bins are masked, and the scores are of the masked spectra.`;
  }
  if (scores.training.events < STEADY_EVENTS) {
    yield `${scores.training.events} events are few: expect the states to change when you train on a few hundred.`;
  }
  if (material && scores.noiseShare > 0) {
    const advice =
      scores.noiseShare > 0.5 ? ' If they are damage, train with a profile for this material.' : '';
    yield `${percent(scores.noiseShare, 1)} of the events are quiet, peak below ${kilohertz(material.floorHz)} and count as noise.${advice}`;
  }
  const { shapes } = sizesOf(outputs);
  const silhouette = scores.silhouettes.find(({ k }) => k === shapes)?.silhouette ?? 0;
  if (shapes > 1 && silhouette <= WEAK_SILHOUETTE) {
    yield `The clusters are weak (silhouette ${WEAK_SILHOUETTE} or less): the shapes cut one cloud of spectra into parts, and need not be separate kinds of damage.`;
  }
  if (severeFrom === null) {
    const highest = states[states.length - 1].name;
    yield `No state is severe on the evidence: none rises with load or over the recordings${material ? ', and the bands single out none' : ''}. drift and the damage index watch the highest, "${highest}". If you know one to be severe, say so: crackle model edit MODEL --severe-from RANK --out NEW`;
  }
}
