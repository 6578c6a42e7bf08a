import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Overview, SensorPage as SensorData } from '../../live-views.ts';
import type { SensorName, Span } from '../../views.ts';
import { EventDialog, type EventName } from '../figures/event-dialog.tsx';
import { Empty, Facts, Loading } from '../figures/facts.tsx';
import { SensorBoard } from '../figures/sensor.tsx';
import { SourceFigure } from '../figures/source-map.tsx';
import { Unarmed } from '../figures/unarmed.tsx';
import { decibels, figure, percent, whole } from '../format.ts';
import { AlarmList } from './alarms.tsx';
import { loadEvent, usePolled, withQuery } from './api.ts';
import { Inhibit, LatestState, Quality, Stages } from './status.tsx';

const SPANS: Record<Span, string> = { all: 'Whole history', latest: 'Latest' };

export function SensorPage({ name, overview }: { name: SensorName; overview: Overview }): JSX.Element {
  const [span, setSpan] = useState<Span>('all');
  const asset = overview.assets.find((status) => status.asset === name.asset);
  const sensor = asset?.sensors.find((status) => status.sensor === name.sensor);
  if (!asset || !sensor) return <Empty title={`Sensor ${name.sensor} of ${name.asset} has not reported`} />;
  // The site's alarms name no asset.
  const alarms = overview.alarms.filter((alarm) => [name.asset, ''].includes(alarm.asset));
  const facts = {
    Data: <Quality {...sensor} />,
    State: sensor.state === null ? null : <LatestState {...sensor} />,
    Severe: sensor.severeShare === null ? null : percent(sensor.severeShare),
    Stage: sensor.stages.length === 0 ? null : <Stages {...sensor} />,
    'Damage index of the asset': asset.damageIndex === null ? null : figure(asset.damageIndex),
    'Events/min': figure(sensor.eventsPerMinute),
    Events: whole(sensor.events),
    Loudest: decibels(sensor.loudestDb),
  };
  return (
    <>
      <header class="sensor-head">
        <h1>
          {name.asset}, sensor {name.sensor}
        </h1>
        <Facts of={facts} />
        <fieldset class="choices" aria-label="Time shown">
          {(Object.keys(SPANS) as Span[]).map((choice) => (
            <button key={choice} type="button" aria-pressed={choice === span} onClick={() => setSpan(choice)}>
              {SPANS[choice]}
            </button>
          ))}
        </fieldset>
      </header>
      {sensor.quality.trust === 'bad' && (
        <p class={`card not-live ${sensor.quality.name}`} role="status">
          <strong>These figures are not live.</strong> {sensor.quality.meaning}
        </p>
      )}
      <Inhibit {...asset} />
      <Unarmed title="Not armed" rules={sensor.unarmed} />
      {alarms.length > 0 && <AlarmList alarms={alarms} mayOperate={overview.mayOperate} />}
      <LiveFigures key={span} path={withQuery('sensor', { asset: name.asset, sensor: name.sensor, span })} />
    </>
  );
}

function LiveFigures({ path }: { path: string }): JSX.Element {
  const { data } = usePolled<SensorData>(path);
  const [event, setEvent] = useState<EventName>();
  // The status above changes every second. The figures are drawn only when their own data does.
  const board = useMemo(
    () =>
      data && (
        <SensorBoard sensor={data.figures} onOpen={setEvent}>
          {data.map && <SourceFigure map={data.map} onOpen={setEvent} />}
        </SensorBoard>
      ),
    [data],
  );
  return (
    <div>
      {board ?? <Loading />}
      {event && <EventDialog event={event} load={loadEvent} onClose={() => setEvent(undefined)} />}
    </div>
  );
}
