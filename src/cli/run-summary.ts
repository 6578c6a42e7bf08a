import type { SensorFindings } from '../jobs/findings.ts';
import type { RunSummary } from '../jobs/run-embedded.ts';
import { type Cell, percent, table } from './table.ts';

type Column = [title: string, cell: (found: SensorFindings) => Cell];

/** What a run found, one row per sensor. */
export function describeRun({ models, sensors, notices }: RunSummary): string {
  const columns: Column[] = [
    ['asset', ({ asset }) => asset],
    ['sensor', ({ sensor }) => sensor],
    ['events', ({ events }) => events],
    ['loudest', ({ loudestDb }) => (loudestDb === null ? '-' : `${loudestDb.toFixed(1)} dB`)],
    ...models.map(
      ({ task }): Column => [
        task,
        (found) => shares(task === 'states' ? found.states : found.diagnoses.get(task)),
      ],
    ),
  ];
  const rows = sensors.map((found) => columns.map(([, cell]) => cell(found)));
  const handled = [...notices].map(([what, count]) => `${count} × ${what.replaceAll('_', ' ')}`);
  return [
    table(
      columns.map(([title]) => title),
      rows,
    ),
    ...(handled.length > 0 ? [`Handled in the input: ${handled.join(', ')}.`] : []),
  ].join('\n\n');
}

function shares(tally: ReadonlyMap<string, number> = new Map()): string {
  const total = [...tally.values()].reduce((sum, count) => sum + count, 0);
  const parts = [...tally]
    .sort(([, a], [, b]) => b - a)
    .map(([name, count]) => `${percent(count / total)} ${name}`);
  return parts.join(', ') || '-';
}
