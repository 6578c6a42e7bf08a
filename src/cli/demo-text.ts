/** What the demo prints: the results beside what was simulated. */
import type { DemoResult } from '../jobs/demo/demo.ts';
import { PERIOD_S } from '../jobs/demo/timeline.ts';
import { percent, table } from './table.ts';

export function demoText({ truth, periods, alarms }: DemoResult): string {
  const seconds = (timeUs: number | null): string => `${(Number(timeUs) / 1e6).toFixed(1)} s`;
  const timeline = table(
    [
      'From',
      'Simulated hits',
      'of them severe',
      'Events',
      'Severe states',
      'Severe diagnoses',
      'P(mild → severe)',
    ],
    periods.map(({ hits, severeHits, events, severeStates, severeDiagnoses, worsening }, i) => [
      `${i * PERIOD_S} s`,
      hits,
      percent(severeHits / hits),
      events,
      percent(severeStates / events),
      percent(severeDiagnoses / events),
      worsening.toFixed(2),
    ]),
  );
  const raised = table(
    ['Alarm at', 'Priority', 'Rule', 'Why'],
    alarms
      .toSorted((a, b) => a.raisedUs - b.raisedUs)
      .map(({ raisedUs, priority, rule, reason }) => [seconds(raisedUs), priority, rule, reason.message]),
  );
  return [
    timeline,
    `The simulated damage set in at ${seconds(truth.onsetUs)}, and the coupon broke at ${seconds(truth.ruptureUs)}.`,
    alarms.length > 0 ? raised : 'No alarm was raised.',
  ].join('\n\n');
}
