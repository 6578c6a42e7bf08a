import type { JSX } from 'preact';
import type { Alarm } from '../../../records/generated.ts';
import type { AssetStatus, Overview, SensorStatus } from '../../live-views.ts';
import { Empty } from '../figures/facts.tsx';
import { number, Table, text } from '../figures/table.tsx';
import { Sparkline } from '../figures/trend.tsx';
import { Unarmed } from '../figures/unarmed.tsx';
import { figure, percent } from '../format.ts';
import { AlarmCounts, AlarmList } from './alarms.tsx';
import { linkTo } from './route.ts';
import { Inhibit, LatestState, Quality, Stages } from './status.tsx';

const FEW_SENSORS = 6;

export function OverviewPage({
  overview: { alarms, assets, mayOperate },
}: {
  overview: Overview;
}): JSX.Element {
  return (
    <>
      {alarms.length > 0 && <AlarmList alarms={alarms} mayOperate={mayOperate} />}
      {alarms.length === 0 && assets.length > 0 && <p class="card calm">No alarms</p>}
      {assets.length === 0 && (
        <Empty title="No sensor has reported yet">Sensors appear here as their data arrives.</Empty>
      )}
      <div class={`assets ${assets.flatMap(({ sensors }) => sensors).length <= FEW_SENSORS ? 'few' : ''}`}>
        {assets.map((status) => (
          <Asset
            key={status.asset}
            status={status}
            alarms={alarms.filter(({ asset }) => asset === status.asset)}
          />
        ))}
      </div>
    </>
  );
}

function Asset({ status, alarms }: { status: AssetStatus; alarms: readonly Alarm[] }): JSX.Element {
  const worst = alarms.find(({ active, state }) => active && state !== 'shelved');
  return (
    <section class={`card asset ${worst ? `alarmed ${worst.priority}` : ''}`}>
      <header>
        <h2>{status.asset}</h2>
        {status.damageIndex !== null && (
          <span class="damage-index" title="Severe events beyond those of sound material">
            Damage index <strong>{figure(status.damageIndex)}</strong>
          </span>
        )}
        <AlarmCounts alarms={alarms} />
      </header>
      <Table<SensorStatus>
        rows={status.sensors}
        keyOf={({ sensor }) => sensor}
        classOf={({ quality }) => (quality.trust === 'bad' ? `untrusted ${quality.name}` : '')}
        columns={[
          text('Sensor', (sensor) => <a href={linkTo(sensor)}>{sensor.sensor}</a>),
          text('State', LatestState),
          number('Severe', ({ severeShare }) => percent(severeShare)),
          text('Recent activity', ({ trend }) => <Sparkline {...trend} />),
          number('Events/min', ({ eventsPerMinute }) => figure(eventsPerMinute)),
          status.sensors.some(({ stages }) => stages.length > 0) && text('Stage', Stages),
          text('Data', Quality),
        ]}
      />
      <Inhibit {...status} />
      <Unarmed title="Not armed" rules={status.sensors.flatMap(({ unarmed }) => unarmed)} />
    </section>
  );
}
