/** Every figure of one sensor, as both the dashboard and the report show them. */
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Points, SensorFigures } from '../../views.ts';
import { Chart, Figure } from '../charts/chart.tsx';
import { ALARM_RED } from '../charts/palette.ts';
import type { Range } from '../charts/spec.ts';
import { decibels, decibelUnit, eventTime, figure, percent } from '../format.ts';
import type { OpenEvent } from './event-dialog.tsx';
import { Empty } from './facts.tsx';
import { bandsOf, frequencyRange, hasStates, labelOf, scatter, timeAxis } from './layers.ts';
import { Markov } from './markov.tsx';
import {
  Accumulated,
  Amplitude,
  Diagnoses,
  EventCounts,
  Levels,
  PeakFrequency,
  type TimeProps,
} from './over-time.tsx';
import { number, Table, text } from './table.tsx';

const LOUDEST_LISTED = 5;

interface Props {
  sensor: SensorFigures;
  onOpen: OpenEvent;
  /** More figures for the narrow column. */
  children?: ComponentChildren;
}

export function SensorBoard({ sensor, onOpen, children }: Props): JSX.Element {
  const [zoom, setZoom] = useState<Range>();
  const { points, categories, chain, shownShare, alarms } = sensor;
  const [fromS, toS] = sensor.rangeS;
  const marginS = 0.005 * (toS - fromS) || 0.5;
  const time: TimeProps = {
    sensor,
    frame: {
      x: timeAxis(zoom ?? [fromS - marginS, toS + marginS]),
      notes: alarms.map(({ timeS }) => ({ text: '', colour: ALARM_RED, x: timeS })),
      hasGutter: true,
    },
    events: {
      ids: points.eventId,
      describe: (i) =>
        `${eventTime(points.timeS[i], 3)}, ${decibels(points.amplitudeDb[i])}, ${figure(points.peakKhz[i], 'kHz')}, ${labelOf(categories[points.category[i]])}`,
      open: (i) =>
        onOpen({
          asset: sensor.asset,
          sensor: sensor.sensor,
          eventId: points.eventId[i],
          standInId: standInFor(points, i),
        }),
    },
    onZoom: setZoom,
  };
  if (sensor.events === 0) {
    return (
      <div class="stack">
        <Empty title="No events">This sensor has heard no burst.</Empty>
        <Levels {...time} />
      </div>
    );
  }
  return (
    <>
      <p class="hint">
        {shownShare < 1 &&
          `Points are the loudest events and an even ${percent(shownShare, 1)} of all. Bars and lines count every event. `}
        {alarms.length > 0 && 'A red line marks an alarm. '}
        <span class="on-screen">
          Click an event for its waveform, or drag over a stretch of time to zoom.{' '}
        </span>
        {zoom && (
          <button type="button" class="link" onClick={() => setZoom(undefined)}>
            Zoom out
          </button>
        )}
      </p>
      <div class="board">
        <div class="stack">
          <Amplitude {...time} />
          <PeakFrequency {...time} />
          <EventCounts {...time} />
          <Accumulated {...time} />
          <Diagnoses {...time} />
          <Levels {...time} />
        </div>
        <div class="aside">
          {chain && <Markov chain={chain} categories={categories} />}
          <Magnitude {...time} />
          {children}
          <Loudest {...time} />
        </div>
      </div>
    </>
  );
}

function Magnitude({ sensor: { points, categories, material, calibrated }, events }: TimeProps): JSX.Element {
  const { peakKhz: x, magnitudeDb: y } = points;
  const spec = {
    x: { label: 'Peak frequency (kHz)', range: frequencyRange(material, x) },
    y: { label: `Magnitude (${decibelUnit(calibrated)})` },
    layers: scatter(categories, points, x, y),
    bands: bandsOf(material, 'x'),
  };
  return (
    <Chart title="Magnitude against peak frequency" size="tall" spec={spec} targets={{ ...events, x, y }} />
  );
}

function Loudest({ sensor: { points, categories }, events }: TimeProps): JSX.Element {
  const { eventId, timeS, amplitudeDb, peakKhz, category } = points;
  const loudest = [...eventId.keys()]
    .sort((a, b) => amplitudeDb[b] - amplitudeDb[a])
    .slice(0, LOUDEST_LISTED);
  return (
    <Figure title="Loudest events">
      <Table<number>
        rows={loudest}
        keyOf={(i) => eventId[i]}
        columns={[
          text('Time', (i) => (
            <button type="button" class="link" onClick={() => events.open(i)}>
              {eventTime(timeS[i])}
            </button>
          )),
          number('Amplitude', (i) => decibels(amplitudeDb[i])),
          number('Peak', (i) => figure(peakKhz[i], 'kHz')),
          hasStates(categories) && text('State', (i) => categories[category[i]].name),
        ]}
      />
    </Figure>
  );
}

/** The nearest event in time that has a waveform, of the same category if there is one. */
function standInFor({ eventId, timeS, category, hasWaveform }: Points, index: number): string | undefined {
  const isOther = (i: number): number => Number(category[i] !== category[index]);
  const apartS = (i: number): number => Math.abs(timeS[i] - timeS[index]);
  const held = [...eventId.keys()].filter((i) => hasWaveform[i]);
  return eventId[held.sort((a, b) => isOther(a) - isOther(b) || apartS(a) - apartS(b))[0]];
}
