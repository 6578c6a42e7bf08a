import type { RunSummary } from '../jobs/run-embedded.ts';
import type { SensorFindings } from '../views/findings.ts';
import { shortTimeText } from './alarms-text.ts';
import { type Cell, percent, table } from './table.ts';

type Column = [title: string, cell: (found: SensorFindings) => Cell];

/** What a run found, one row per sensor, with the worst asset first. */
export function describeRun({ models, assets, sensors, notices }: RunSummary): string {
  const damage = new Map(assets.map(({ asset, damageIndex }) => [asset, damageIndex?.toFixed(1)]));
  const columns: Column[] = [
    ['asset', ({ asset }) => asset],
    ['sensor', ({ sensor }) => sensor],
    ['events', ({ events }) => events],
    ['loudest', ({ loudestDb }) => (loudestDb === null ? '-' : `${loudestDb.toFixed(1)} dB`)],
  ];
  if (assets.some(({ damageIndex }) => damageIndex !== null))
    columns.push(['damage index', ({ asset }) => damage.get(asset) ?? '-']);
  for (const { task } of models) {
    columns.push([task, (found) => shares(task === 'states' ? found.states : found.diagnoses.get(task))]);
    if (sensors.some(({ stages }) => stages.has(task)))
      columns.push([`${task} stage`, (found) => stageText(found, task)]);
  }
  const rows = assets
    .flatMap(({ asset }) => sensors.filter((found) => found.asset === asset))
    .map((found) => columns.map(([, cell]) => cell(found)));
  const handled = [...notices].map(([what, count]) => `${count} × ${what.replaceAll('_', ' ')}`);
  return [
    table(
      columns.map(([title]) => title),
      rows,
    ),
    ...alarmParagraphs(sensors),
    ...(handled.length > 0 ? [`Handled in the input: ${handled.join(', ')}.`] : []),
  ].join('\n\n');
}

/** Silence means little where a rule could not have tripped, so those rules are named. */
function alarmParagraphs(sensors: readonly SensorFindings[]): string[] {
  const statuses = sensors.flatMap(({ rules }) => [...rules]);
  if (statuses.length === 0) return [];
  const raised = sensors.flatMap(({ asset, sensor, alarms }) =>
    [...alarms].map(([rule, { priority, timeUs, count, message }]) => [
      asset,
      sensor,
      rule,
      priority,
      shortTimeText(timeUs),
      count,
      message,
    ]),
  );
  const unarmed = new Map<string, number>();
  for (const [rule, { status }] of statuses.filter(([, { status }]) => status !== 'armed')) {
    const what = `${rule} (${status.replaceAll('_', ' ')})`;
    unarmed.set(what, (unarmed.get(what) ?? 0) + 1);
  }
  const listed = [...unarmed].map(([what, count]) => `${what} on ${count} of ${sensors.length} sensors`);
  return [
    raised.length > 0
      ? table(['asset', 'sensor', 'alarm', 'priority', 'first', 'times', 'why'], raised)
      : 'No alarm.',
    ...(listed.length > 0 ? [`Not armed at the end: ${listed.join(', ')}.`] : []),
  ];
}

function stageText({ stages }: SensorFindings, task: string): string {
  const stage = stages.get(task);
  return stage ? `${stage.label} (${percent(stage.probability)})` : '-';
}

function shares(counts: ReadonlyMap<string, number> = new Map()): string {
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const parts = [...counts]
    .sort(([, a], [, b]) => b - a)
    .map(([name, count]) => `${percent(count / total)} ${name}`);
  return parts.join(', ') || '-';
}
