/** The states model on real CFRP hits, with the default settings, each specimen left out in turn. */
import { basename } from 'node:path';
import { percent } from '../../src/cli/table.ts';
import { readEvents } from '../../src/feeds/read-events.ts';
import { manifestAs } from '../../src/models/folder.ts';
import { evaluateStates } from '../../src/models/states/evaluate.ts';
import { CFRP } from '../../src/models/states/material.ts';
import { StatesModel, statesManifest } from '../../src/models/states/model.ts';
import { groundsOf } from '../../src/models/states/outline.ts';
import { ReconstructionTally } from '../../src/models/states/reconstruction.ts';
import { trainStatesModel } from '../../src/models/states/train.ts';
import { collect } from '../../test/support/drive.ts';
import { check, dataFiles, dataPath, figure, section } from '../lib/checks.ts';

const files = dataFiles('cfrp', '.npz');
const specimens = await Promise.all(files.map((file) => collect(readEvents([file]))));

section('States model on CFRP specimens left out in turn');
const tally = new ReconstructionTally();
const flags = { ok: 0, novel: 0 };
for (const [index, unseen] of specimens.entries()) {
  const model = await StatesModel.open(await trainStatesModel(specimens.toSpliced(index, 1).flat()));
  const { ok, novel } = (await evaluateStates(model, unseen, tally)).flags;
  flags.ok += ok;
  flags.novel += novel;
  figure(basename(files[index]), `${ok} ok, ${novel} novel; ${model.outputs.states.length} states`);
}
const { events, mse, r2, pcaR2, meanSpectrumR2 } = tally.result();
check('pooled R² is 0.948 or more', r2 >= 0.948, `${r2.toFixed(4)} on ${events} hits`);
check('it is within 0.01 of PCA with 76 components', pcaR2 - r2 <= 0.01, `PCA ${pcaR2.toFixed(4)}`);
figure('R² of the mean spectrum', meanSpectrumR2.toFixed(4));
figure('MSE', mse.toPrecision(3));
const novelShare = ({ ok, novel }: typeof flags): number => novel / (ok + novel);
check('under 5% of the hits are novel', novelShare(flags) < 0.05, percent(novelShare(flags), 1));

section('States model trained on all CFRP specimens');
const folder = await trainStatesModel(specimens.flat());
const { scores, outputs } = manifestAs(folder, statesManifest);
figure('silhouettes', silhouettesOf(scores));
for (const [rank, { name, share }] of outputs.states.entries())
  figure(`${name}, ${percent(share)}`, groundsOf(outputs, rank) ?? 'not severe');
figure('loud over', `${outputs.level.loudOverDb.toFixed(1)} dB`);
const plate = (await evaluateStates(await StatesModel.open(folder), readEvents([dataPath('plate-depth')])))
  .flags;
check(
  'most pencil-lead breaks on aluminium are novel',
  novelShare(plate) > 0.5,
  `${percent(novelShare(plate), 1)} of the ${plate.ok + plate.novel}`,
);

section("The paper's own way on all CFRP specimens: --shape-only --material cfrp");
const paper = manifestAs(
  await trainStatesModel(specimens.flat(), { shapeOnly: true, material: CFRP }),
  statesManifest,
);
figure('silhouettes', silhouettesOf(paper.scores));
for (const [rank, { name, severeShare }] of paper.outputs.states.entries())
  figure(
    `${name}, ${percent(severeShare)} in the severe bands`,
    groundsOf(paper.outputs, rank) ?? 'not severe',
  );

function silhouettesOf({ silhouettes }: typeof scores): string {
  return silhouettes.map(({ k, silhouette }) => `${silhouette.toFixed(3)} at k=${k}`).join(', ');
}
