/** Every figure of one sensor, as both the dashboard and the report show them. */
import type { ComponentChildren, JSX } from 'preact';
import type { SensorFigures } from '../../views.ts';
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
  onZoom(range: Range): void;
  /** Given while the view is zoomed. */
  onZoomOut?(): void;
  /** More figures for the narrow column. */
  children?: ComponentChildren;
}

export function SensorBoard({ sensor, onOpen, onZoom, onZoomOut, children }: Props): JSX.Element {
  const { hits, categories, chain, shownShare, alarms } = sensor;
  const [fromS, toS] = sensor.rangeS;
  const marginS = 0.005 * (toS - fromS) || 0.5;
  const time: TimeProps = {
    sensor,
    frame: {
      x: timeAxis([fromS - marginS, toS + marginS]),
      notes: alarms.map(({ timeS }) => ({ text: '', colour: ALARM_RED, x: timeS })),
      hasGutter: true,
    },
    events: {
      ids: hits.eventId,
      describe: (i) =>
        `${eventTime(hits.timeS[i], 3)}, ${decibels(hits.amplitudeDb[i])}, ${figure(hits.peakKhz[i], 'kHz')}, ${labelOf(categories[hits.category[i]])}`,
      open: (i) =>
        onOpen({
          asset: sensor.asset,
          sensor: sensor.sensor,
          eventId: hits.eventId[i],
        }),
    },
    onZoom,
  };
  const zoomOut = onZoomOut && (
    <button type="button" class="link" onClick={onZoomOut}>
      Zoom out
    </button>
  );
  if (sensor.events === 0) {
    return (
      <div class="stack">
        <Empty title="No events">This sensor heard no burst in the time shown. {zoomOut}</Empty>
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
        {zoomOut}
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

function Magnitude({ sensor: { hits, categories, material, calibrated }, events }: TimeProps): JSX.Element {
  const { peakKhz: x, magnitudeDb: y } = hits;
  const spec = {
    x: { label: 'Peak frequency (kHz)', range: frequencyRange(material, x) },
    y: { label: `Magnitude (${decibelUnit(calibrated)})` },
    layers: scatter(categories, hits, x, y),
    bands: bandsOf(material, 'x'),
  };
  return (
    <Chart title="Magnitude against peak frequency" size="tall" spec={spec} targets={{ ...events, x, y }} />
  );
}

function Loudest({ sensor: { hits, categories }, events }: TimeProps): JSX.Element {
  const { eventId, timeS, amplitudeDb, peakKhz, category } = hits;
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
