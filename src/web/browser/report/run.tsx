import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { hitAt } from '../../hits.ts';
import { figuresIn } from '../../in-range.ts';
import type { EventDetail, Hit, RangeS, RunReport, SensorData, SensorFigures } from '../../views.ts';
import { EventDialog, type EventName, type LoadEvent, type OpenEvent } from '../figures/event-dialog.tsx';
import { Empty, Facts } from '../figures/facts.tsx';
import { SensorBoard } from '../figures/sensor.tsx';
import { SourceFigure } from '../figures/source-map.tsx';
import { byName, decibels, figure, percent, whole } from '../format.ts';
import { AlarmLog } from './alarm-log.tsx';
import { Summary, severeEvents } from './summary.tsx';

/** The figures of more sensors would make the file slow to open. The others are drawn when they are asked for. */
const OPEN_AT_FIRST = 12;

export function RunSections({ run, hasModels }: { run: RunReport; hasModels: boolean }): JSX.Element {
  const [event, setEvent] = useState<EventName>();
  const damage = new Map(run.damage.map(({ asset, index }) => [asset, index]));
  const sensors = useMemo(
    () =>
      run.sensors
        .map((data) => ({ ...figuresIn(data), data }))
        .sort((a, b) => (damage.get(b.asset) ?? 0) - (damage.get(a.asset) ?? 0) || worstFirst(a, b)),
    [run],
  );
  const load: LoadEvent = async ({ eventId }) => detailOf(run, eventId);
  if (sensors.length === 0) return <Empty title="No events">The run found no sensor with a burst.</Empty>;
  return (
    <>
      <section class="stack">
        <Summary run={run} sensors={sensors} damage={damage} hasModels={hasModels} />
        <AlarmLog run={run} load={load} />
      </section>
      {run.maps.map((map) => (
        <section key={map.asset}>
          <h2>Sources on {map.asset}</h2>
          <SourceFigure map={map} onOpen={setEvent} />
        </section>
      ))}
      {sensors.map((sensor, index) => (
        <SensorSection key={index} data={sensor.data} index={index} onOpen={setEvent} />
      ))}
      {event && <EventDialog event={event} load={load} onClose={() => setEvent(undefined)} />}
    </>
  );
}

function detailOf({ sensors, traces }: RunReport, eventId: string): EventDetail | null {
  const data = sensors.find(({ hits }) => hits.eventId.includes(eventId));
  if (!data) return null;
  const { hits, categories, calibrated, material } = data;
  const hit = hitAt<Hit>(hits, hits.eventId.indexOf(eventId));
  return { hit, category: categories[hit.category], calibrated, material, traces: traces[eventId] ?? null };
}

function SensorSection({
  data,
  index,
  onOpen,
}: {
  data: SensorData;
  index: number;
  onOpen: OpenEvent;
}): JSX.Element {
  const [isOpen, setOpen] = useState(index < OPEN_AT_FIRST);
  const [zoom, setZoom] = useState<RangeS>();
  const sensor = useMemo(() => figuresIn(data, zoom), [data, zoom]);
  const facts = {
    Events: whole(sensor.events),
    Severe: severeEvents(sensor) === null ? null : percent(Number(severeEvents(sensor)) / sensor.events),
    Loudest: decibels(sensor.loudestDb),
    Energy: figure(sensor.energyEu, 'eu'),
  };
  return (
    <details
      class={`sensor ${sensor.events > 0 ? 'own-page' : ''}`}
      open={isOpen}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        <h2>
          {sensor.asset}, sensor {sensor.sensor}
        </h2>
      </summary>
      <div id={`sensor-${index}`}>
        {sensor.events > 0 && <Facts of={facts} />}
        {isOpen && (
          <SensorBoard
            sensor={sensor}
            onOpen={onOpen}
            onZoom={setZoom}
            onZoomOut={zoom && (() => setZoom(undefined))}
          />
        )}
      </div>
    </details>
  );
}

function worstFirst(a: SensorFigures, b: SensorFigures): number {
  const bySevere = Number(severeEvents(b)) - Number(severeEvents(a));
  return bySevere || b.energyEu - a.energyEu || byName(a.asset, b.asset) || byName(a.sensor, b.sensor);
}
