import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Pipeline } from '../../live-views.ts';
import type { ModelView } from '../../views.ts';
import { Figure } from '../charts/chart.tsx';
import { Loading } from '../figures/facts.tsx';
import { ModelSection } from '../figures/model.tsx';
import { number, Table, text } from '../figures/table.tsx';
import { figure, whole } from '../format.ts';
import { usePolled, withQuery } from './api.ts';

/** A model never changes. */
const MODEL_POLL_MS = 3_600_000;

export function PipelinePage(): JSX.Element {
  const { data } = usePolled<Pipeline>('pipeline');
  if (!data) return <Loading />;
  const { operators, models } = data;
  return (
    <>
      <div class="pairs">
        <Figure title="Operators" note={operators.length === 0 ? 'No worker has reported.' : undefined}>
          <Table
            rows={operators}
            columns={[
              text('Operator', ({ operator }) => operator),
              text('Stage', ({ stage }) => stage),
              text('Reads', ({ reads }) => reads),
              number('Rate (records/s)', ({ perSecond }) => figure(perSecond)),
              number('Lag (records)', ({ lag }) => figure(lag)),
            ]}
          />
        </Figure>
        <Figure
          title="Live models"
          note={models.length === 0 ? 'There is none, so events get no state or diagnosis.' : undefined}
        >
          <Table
            rows={models}
            columns={[
              text('Task', ({ task }) => task),
              text('Model', ({ id }) => <code>{id}</code>),
              number('Assets', ({ assets }) => whole(assets)),
            ]}
          />
        </Figure>
      </div>
      {models.map(({ id }) => (
        <LiveModel key={id} id={id} />
      ))}
    </>
  );
}

function LiveModel({ id }: { id: string }): JSX.Element {
  const { data } = usePolled<ModelView>(withQuery('model', { id }), MODEL_POLL_MS);
  return useMemo(() => (data ? <ModelSection model={data} /> : <Loading />), [data]);
}
