import type { JSX } from 'preact';
import type { ClassifierView, ModelView } from '../../views.ts';
import { Figure } from '../charts/chart.tsx';
import { byName, counted, percent, whole } from '../format.ts';
import { StatesModelFigures } from './states-model.tsx';
import { number, Shaded, Table, text } from './table.tsx';
import { TrainingCurves } from './training-curves.tsx';

const NAMED_ASSETS = 12;

export function ModelSection({ model }: { model: ModelView }): JSX.Element {
  const { id, task, trainedOn } = model;
  const assets = [...new Set(trainedOn.sensors.map(({ asset }) => asset))].sort(byName);
  const from = assets.length > NAMED_ASSETS ? counted(assets.length, 'asset') : assets.join(', ');
  return (
    <section class="model">
      <h2>{model.kind === 'states' ? 'States model' : `Classifier for ${task}`}</h2>
      <p class="hint">
        <code>{id}</code>, trained on {counted(trainedOn.events, 'event')} from {from}.
      </p>
      {model.kind === 'states' ? (
        <StatesModelFigures model={model} />
      ) : (
        <div class={model.validation.classes.length > 3 ? 'stack' : 'pairs'}>
          <Confusion {...model.validation} />
          <TrainingCurves curves={model.curves} />
        </div>
      )}
    </section>
  );
}

function Confusion({
  classes,
  confusion,
  events,
  accuracy,
  balancedAccuracy,
}: ClassifierView['validation']): JSX.Element {
  const predicted = classes.map(({ label }, column) =>
    number<(typeof classes)[number]>(`as ${label}`, (truth, row) => (
      <Shaded share={confusion[row][column] / Math.max(1, truth.events)} isAbnormal={row !== column}>
        {whole(confusion[row][column])}
      </Shaded>
    )),
  );
  const note = `Accuracy ${percent(accuracy, 1)}, balanced ${percent(balancedAccuracy, 1)}, on ${counted(events, 'held-out event')}.`;
  return (
    <Figure title="Confusion matrix" note={note}>
      <Table
        rows={classes}
        columns={[
          text('True class', ({ label }) => label),
          ...predicted,
          number('Precision', ({ precision }) => percent(precision, 1)),
          number('Recall', ({ recall }) => percent(recall, 1)),
        ]}
      />
    </Figure>
  );
}
