import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { isDate } from '../../../records/event-time.ts';
import { figuresIn } from '../../in-range.ts';
import type { SensorPage as Answer, Overview, RangeQuery, ShownPoint } from '../../live-views.ts';
import type { SensorName } from '../../views.ts';
import { EventDialog, type EventName } from '../figures/event-dialog.tsx';
import { Empty, Facts, Loading } from '../figures/facts.tsx';
import { SensorBoard } from '../figures/sensor.tsx';
import { SourceFigure } from '../figures/source-map.tsx';
import { Unarmed } from '../figures/unarmed.tsx';
import { decibels, whole } from '../format.ts';
import { AlarmList } from './alarms.tsx';
import { loadEvent, usePolled, withQuery } from './api.ts';
import { RangeChoice } from './range-choice.tsx';
import { Inhibit, LatestState, pointText, Quality, Stages } from './status.tsx';

export function SensorPage({ name, overview }: { name: SensorName; overview: Overview }): JSX.Element {
  const [chosen, choose] = useState<RangeQuery>({});
  const [zoom, setZoom] = useState<RangeQuery>();
  const [event, setEvent] = useState<EventName>();
  const query = withQuery('sensor', { asset: name.asset, sensor: name.sensor, ...(zoom ?? chosen) });
  const { data: answer, failure } = usePolled<Answer>(query, 'byCost');
  // The status changes every second. The figures are drawn only when their own data does.
  const figures = useMemo(() => answer && figuresIn(answer.data), [answer]);
  const board = useMemo(
    () =>
      figures && (
        <SensorBoard
          sensor={figures}
          onOpen={setEvent}
          onZoom={([from, to]) => setZoom({ from, to })}
          onZoomOut={zoom && (() => setZoom(undefined))}
        >
          {answer?.map && <SourceFigure map={answer.map} onOpen={setEvent} />}
        </SensorBoard>
      ),
    [figures, zoom],
  );

  const asset = overview.assets.find((status) => status.asset === name.asset);
  const sensor = asset?.sensors.find((status) => status.sensor === name.sensor);
  if (!asset || !sensor) return <Empty title={`Sensor ${name.sensor} of ${name.asset} has not reported`} />;
  // The site's alarms name no asset.
  const alarms = overview.alarms.filter((alarm) => [name.asset, ''].includes(alarm.asset));
  const facts = {
    Data: <Quality {...sensor} />,
    State: sensor.state === null ? null : <LatestState {...sensor} />,
    Stage: sensor.stages.length === 0 ? null : <Stages {...sensor} />,
    ...factsOf(sensor.points, ''),
    ...factsOf(asset.points, ' of the asset'),
    Events: figures ? whole(figures.events) : null,
    Loudest: figures ? decibels(figures.loudestDb) : null,
  };
  return (
    <>
      <header class="sensor-head">
        <h1>
          {name.asset}, sensor {name.sensor}
        </h1>
        <Facts of={facts} />
        <RangeChoice
          chosen={zoom ?? chosen}
          isDated={isDate(1e6 * (figures?.rangeS[1] ?? 0))}
          onChoose={(range) => {
            choose(range);
            setZoom(undefined);
          }}
        />
      </header>
      {sensor.quality.trust === 'bad' && (
        <p class={`card not-live ${sensor.quality.name}`} role="status">
          <strong>These figures are not live.</strong> {sensor.quality.meaning}
        </p>
      )}
      <Inhibit {...asset} />
      <Unarmed title="Not armed" rules={sensor.unarmed} />
      {alarms.length > 0 && <AlarmList alarms={alarms} mayOperate={overview.mayOperate} />}
      {(failure || answer?.isWhole === false) && (
        <p class="card not-live" role="status">
          <strong>These figures are not up to date.</strong>{' '}
          {failure?.message ?? 'The history is catching up with the topics.'}
        </p>
      )}
      <div>{board ?? (!failure && <Loading />)}</div>
      {event && <EventDialog event={event} load={loadEvent} onClose={() => setEvent(undefined)} />}
    </>
  );
}

function factsOf(points: readonly ShownPoint[], ending: string): Record<string, string> {
  const known = points.filter(({ value }) => value !== null);
  return Object.fromEntries(known.map((point) => [point.title + ending, pointText(point)]));
}
