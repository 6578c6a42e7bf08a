/** The Markov chain, as in the autoencoder paper's Figure 9, with its forecast. */
import type { JSX } from 'preact';
import type { Transition } from '../../../records/generated.ts';
import type { Category } from '../../views.ts';
import { Figure } from '../charts/chart.tsx';
import { Named } from '../charts/legend.tsx';
import { looksOf } from '../charts/palette.ts';
import { counted, percent } from '../format.ts';
import { labelOf, totalOf } from './layers.ts';
import { MAX_LABELLED_STATES, MarkovDiagram, worsens } from './markov-diagram.tsx';
import { number, Shaded, Table, text } from './table.tsx';

export function Markov({
  chain,
  categories,
}: {
  chain: Transition;
  categories: readonly Category[];
}): JSX.Element {
  const { counts, probabilities, stationary, forecast, forecastSteps } = chain;
  const looks = looksOf(categories);
  const total = totalOf(counts.flat());
  const ranks = [...counts.keys()];
  const matrix = ranks.map((to) =>
    number<number>(`to\u00a0${to}`, (from) => (
      <Shaded share={probabilities[from][to]} isAbnormal={worsens(categories, from, to)}>
        {probabilities[from][to].toFixed(2)}
      </Shaded>
    )),
  );
  return (
    <Figure
      title="Markov chain"
      note={`Over the last ${counted(total, 'transition')}. The ring marks the latest state.`}
    >
      <div class="chain">
        <MarkovDiagram chain={chain} categories={categories} />
        {ranks.length > MAX_LABELLED_STATES && (
          <Table<number> rows={ranks} columns={[text('', String), ...matrix]} />
        )}
      </div>
      <Table<number>
        rows={ranks}
        columns={[
          text('State', (rank) => (
            <Named look={looks[rank]}>
              {rank}: {labelOf(categories[rank])}
            </Named>
          )),
          number('Share', (rank) => percent(totalOf(counts.map((row) => row[rank])) / total)),
          number(`In ${counted(forecastSteps, 'event')}`, (rank) => percent(forecast[rank])),
          number('Long run', (rank) => percent(stationary[rank])),
        ]}
      />
    </Figure>
  );
}
