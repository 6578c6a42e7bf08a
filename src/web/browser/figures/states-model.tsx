/** What a states model has learned: the autoencoder paper's Tables 2 and 3 and Figures 7 and 8. */
import type { JSX } from 'preact';
import { groundsOf, sizesOf } from '../../../models/states/outline.ts';
import type { State } from '../../../models/states/ranks.ts';
import type { StatesModelView } from '../../views.ts';
import { Chart, Figure } from '../charts/chart.tsx';
import { Named } from '../charts/legend.tsx';
import { BLUE, FAINT, looksOf, roleOf } from '../charts/palette.ts';
import type { Layer, Spec } from '../charts/spec.ts';
import { figure, percent, whole } from '../format.ts';
import { bandsOf, labelOf } from './layers.ts';
import { number, Table, text } from './table.tsx';
import { TrainingCurves } from './training-curves.tsx';

const MATERIAL_COLUMNS = [
  number<State>('Energy in severe bands', ({ severeShare }) => percent(severeShare)),
  text<State>('Its events peak in', ({ modes }) =>
    modes
      .slice(0, 3)
      .map(({ name, share }) => `${name} ${percent(share)}`)
      .join(', '),
  ),
];

export function StatesModelFigures({ model }: { model: StatesModelView }): JSX.Element {
  const { preprocessing, outputs, scores } = model;
  const states = outputs.states.map((state, rank) => ({
    ...state,
    role: roleOf(rank, outputs.severeFrom),
  }));
  const looks = looksOf(states);
  const x = Array.from({ length: preprocessing.bins }, (_, bin) => (bin * preprocessing.binHz) / 1000);
  const spectrum = (layers: Layer[]): Spec => ({
    x: { label: 'Frequency (kHz)' },
    y: { label: 'Magnitude (share of peak)', range: [0, 1.1] },
    bands: bandsOf(outputs.material, 'x'),
    layers,
  });
  const accumulated = states.map(
    (state, rank): Layer => ({
      shape: rank % 2 === 0 ? 'line' : 'dashes',
      colour: looks[rank].colour,
      name: labelOf(state),
      x: state.accumulated.map((_, step) => (100 * (step + 1)) / state.accumulated.length),
      y: state.accumulated,
    }),
  );
  return (
    <div class="stack">
      <Figure
        title="States, from least to most severe"
        note={
          outputs.severeFrom === null ? 'Training found no evidence that any state is severe.' : undefined
        }
      >
        <Table<(typeof states)[number]>
          rows={states}
          columns={[
            text('State', (state, rank) => (
              <Named look={looks[rank]}>
                {rank}: {labelOf(state)}
              </Named>
            )),
            number('Share', ({ share }) => percent(share)),
            number('Peak', ({ peakHz }) => figure(peakHz / 1000, 'kHz')),
            text('Severe as', (_, rank) => groundsOf(outputs, rank) ?? ''),
            ...(outputs.material ? MATERIAL_COLUMNS : []),
          ]}
        />
      </Figure>
      <div class="pairs">
        <Scores model={model} />
        {states.map(({ name, meanSpectrum: mean, deviationSpectrum: deviation }, rank) => {
          const { colour } = looks[rank];
          const [base, y] = [-1, 1].map((side) =>
            mean.map((value, bin) => Math.max(0, value + side * deviation[bin])),
          );
          const layers: Layer[] = [
            { shape: 'line', colour, name: 'mean', x, y: mean },
            { shape: 'area', colour, name: '± 1 deviation', x, y, base },
          ];
          return <Chart key={rank} title={`Spectrum of ${rank}: ${name}`} spec={spectrum(layers)} />;
        })}
        <TrainingCurves curves={model.curves} />
        <Chart
          title="Accumulated frequency content"
          spec={{
            x: { label: 'Training events, in order (%)', fromZero: true },
            y: { label: 'Content (no unit)', fromZero: true },
            layers: accumulated,
          }}
        />
      </div>
      <div class="pairs">
        {scores.examples.map((example, index) => (
          <Chart
            key={index}
            title={`Held out, MSE ${figure(example.error)}`}
            spec={spectrum([
              { shape: 'line', colour: FAINT, name: 'original', x, y: example.spectrum },
              { shape: 'dashes', colour: BLUE, name: 'reconstruction', x, y: example.reconstruction },
            ])}
          />
        ))}
      </div>
    </div>
  );
}

function Scores({ model: { scores, outputs } }: { model: StatesModelView }): JSX.Element {
  const { latents, shapes } = sizesOf(outputs);
  return (
    <>
      <Figure
        title="Reconstruction"
        note={`Held out: ${scores.heldOut.what}. PCA has ${latents} components, as the autoencoder has latents.`}
      >
        <Table
          rows={[scores.training, scores.heldOut]}
          columns={[
            text('Set', (_, index) => ['Training', 'Held\u00a0out'][index]),
            number('Events', ({ events }) => whole(events)),
            number('MSE', ({ mse }) => figure(mse)),
            number('R²', ({ r2 }) => r2.toFixed(3)),
            number('R² of PCA', ({ pcaR2 }) => pcaR2.toFixed(3)),
            number('R² of the mean', ({ meanSpectrumR2 }) => meanSpectrumR2.toFixed(3)),
          ]}
        />
      </Figure>
      <Figure title="Silhouette" note="At 0.25 or less, the shapes need not be separate kinds of damage.">
        <Table
          rows={scores.silhouettes}
          columns={[
            text('Shapes', ({ k }) => (k === shapes ? <strong>{k} (chosen)</strong> : k)),
            number('Silhouette', ({ silhouette }) => silhouette.toFixed(3)),
          ]}
        />
      </Figure>
    </>
  );
}
