import type { JSX } from 'preact';
import type { Alarm } from '../../../records/generated.ts';
import { sensorKey } from '../../../records/stream.ts';
import type { AssetStatus, Overview, SensorStatus, SensorTrend } from '../../live-views.ts';
import { Empty } from '../figures/facts.tsx';
import { number, Table, text } from '../figures/table.tsx';
import { Sparkline } from '../figures/trend.tsx';
import { Unarmed } from '../figures/unarmed.tsx';
import { AlarmCounts, AlarmList } from './alarms.tsx';
import { usePolled } from './api.ts';
import { linkTo } from './route.ts';
import { Inhibit, LatestState, pointText, Quality, Stages } from './status.tsx';

const FEW_SENSORS = 6;

export function OverviewPage({
  overview: { alarms, assets, mayOperate },
}: {
  overview: Overview;
}): JSX.Element {
  const { data = [] } = usePolled<SensorTrend[]>('trends');
  const trends = new Map(data.map((trend) => [sensorKey(trend), trend]));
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
            trends={trends}
            alarms={alarms.filter(({ asset }) => asset === status.asset)}
          />
        ))}
      </div>
    </>
  );
}

interface AssetProps {
  status: AssetStatus;
  alarms: readonly Alarm[];
  trends: ReadonlyMap<string, SensorTrend>;
}

function Asset({ status, alarms, trends }: AssetProps): JSX.Element {
  const worst = alarms.find(({ active, state }) => active && state !== 'shelved');
  return (
    <section class={`card asset ${worst ? `alarmed ${worst.priority}` : ''}`}>
      <header>
        <h2>{status.asset}</h2>
        {status.points
          .filter(({ value }) => value !== null)
          .map((point) => (
            <span key={point.title} class="asset-point" title={point.doc}>
              {point.title} <strong>{pointText(point)}</strong>
            </span>
          ))}
        <AlarmCounts alarms={alarms} />
      </header>
      <Table<SensorStatus>
        rows={status.sensors}
        keyOf={({ sensor }) => sensor}
        classOf={({ quality }) => (quality.trust === 'bad' ? `untrusted ${quality.name}` : '')}
        columns={[
          text('Sensor', (sensor) => <a href={linkTo(sensor)}>{sensor.sensor}</a>),
          text('State', LatestState),
          ...(status.sensors[0]?.points ?? []).map(({ title }, at) =>
            number<SensorStatus>(title, ({ points }) => pointText(points[at])),
          ),
          text('Recent activity', (sensor) => {
            const trend = trends.get(sensorKey(sensor));
            return <div class="trend">{trend && <Sparkline {...trend} />}</div>;
          }),
          status.sensors.some(({ stages }) => stages.length > 0) && text('Stage', Stages),
          text('Data', Quality),
        ]}
      />
      <Inhibit {...status} />
      <Unarmed title="Not armed" rules={status.sensors.flatMap(({ unarmed }) => unarmed)} />
    </section>
  );
}
