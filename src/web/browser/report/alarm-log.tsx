import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Alarm } from '../../../records/generated.ts';
import type { RunReport } from '../../views.ts';
import { Figure } from '../charts/chart.tsx';
import { AlarmDialog, Badge, placeOf } from '../figures/alarm.tsx';
import type { LoadEvent } from '../figures/event-dialog.tsx';
import { number, Table, text } from '../figures/table.tsx';
import { Unarmed } from '../figures/unarmed.tsx';
import { byName, eventTime, whole } from '../format.ts';

export function AlarmLog({
  run: { alarms, alarmsRaised, unarmed },
  load,
}: {
  run: RunReport;
  load: LoadEvent;
}): JSX.Element {
  const [opened, open] = useState<Alarm>();
  let note = alarms.length === 0 ? 'No alarm was raised.' : undefined;
  if (alarmsRaised > alarms.length)
    note = `The last ${whole(alarms.length)} of ${whole(alarmsRaised)}. The export of alarms has all.`;
  return (
    <>
      <Figure title="Alarms" note={note}>
        {alarms.length > 0 && (
          <Table<Alarm>
            rows={alarms.toSorted((a, b) => byName(a.asset, b.asset) || a.raisedUs - b.raisedUs)}
            columns={[
              text('Priority', ({ priority }) => <Badge priority={priority} isUrgent={false} />),
              text('Where', placeOf),
              number('Raised', ({ raisedUs }) => eventTime(raisedUs / 1e6)),
              text('Rule', (alarm) => (
                <button type="button" class="link" onClick={() => open(alarm)}>
                  {alarm.rule}
                </button>
              )),
              text('Why', ({ reason }) => reason.message),
              text('At the end', ({ active }) => (active ? 'Active' : 'Cleared')),
            ]}
          />
        )}
      </Figure>
      <Unarmed title="Not armed at the end, on one sensor or more" rules={unarmed} />
      {opened && <AlarmDialog alarm={opened} load={load} onClose={() => open(undefined)} />}
    </>
  );
}
