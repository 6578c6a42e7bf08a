/** One event: its features, its waveform, and its spectrum with the autoencoder's reconstruction. */
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../errors.ts';
import type { Curve, EventDetail, SensorName, Traces } from '../../views.ts';
import { Chart } from '../charts/chart.tsx';
import { BLUE, FAINT, INK } from '../charts/palette.ts';
import type { Layer, Spec } from '../charts/spec.ts';
import { decibels, eventTime, figure, percent, whole } from '../format.ts';
import { Dialog } from './dialog.tsx';
import { Empty, Facts, Loading } from './facts.tsx';
import { bandsOf, labelOf } from './layers.ts';

export interface EventName extends SensorName {
  readonly eventId: string;
}

export type OpenEvent = (event: EventName) => void;
export type LoadEvent = (event: EventName) => Promise<EventDetail | null>;

export function EventDialog({
  event,
  load,
  onClose,
}: {
  event: EventName;
  load: LoadEvent;
  onClose(): void;
}): JSX.Element {
  return (
    <Dialog title={`Event at sensor ${event.sensor} of ${event.asset}`} onClose={onClose}>
      <EventView event={event} load={load} />
    </Dialog>
  );
}

export function EventView({ event, load }: { event: EventName; load: LoadEvent }): JSX.Element {
  const [detail, setDetail] = useState<EventDetail | string | null>();
  useEffect(() => {
    load(event).then(setDetail, (error) => setDetail(messageOf(error)));
  }, [event.eventId]);

  if (detail === undefined) return <Loading />;
  if (typeof detail === 'string') return <Empty title="The event did not load">{detail}</Empty>;
  if (!detail)
    return (
      <Empty title="This event is not held here">
        <code>{event.eventId}</code>
      </Empty>
    );
  return (
    <div class="stack">
      <Facts of={factsOf(detail)} />
      {detail.traces ? (
        <TraceFigures {...detail} {...detail.traces} />
      ) : (
        <Empty title="Its waveform is not held here">
          Only some are kept: the loudest, those behind alarms, and others as room allows. The events topic,
          or the run's events.avro, has this one as <code>{event.eventId}</code>.
        </Empty>
      )}
    </div>
  );
}

function factsOf({ hit, category }: EventDetail): Record<string, string | null> {
  const flaws = `${hit.saturated ? ', saturated' : ''}${hit.interference ? ', interference' : ''}`;
  return {
    Time: eventTime(hit.timeS, 3),
    State: category.role === 'none' ? null : labelOf(category),
    ...Object.fromEntries(
      hit.diagnoses.map(([task, label, probability]) => [
        `Diagnosis (${task})`,
        `${label}, ${percent(probability)}`,
      ]),
    ),
    Amplitude: decibels(hit.triggerDb ?? hit.amplitudeDb) + flaws,
    'Louder sound in the record': hit.triggerDb === null ? null : decibels(hit.amplitudeDb),
    'Peak frequency': figure(hit.peakKhz, 'kHz'),
    Energy: figure(hit.energyEu, 'eu'),
    'Rise time': figure(hit.riseTimeUs, 'µs'),
    Duration: figure(hit.durationUs, 'µs'),
    Counts: whole(hit.counts),
    Load: hit.load === null ? null : figure(hit.load),
    Label: hit.label,
  };
}

function TraceFigures({
  waveform,
  spectrum,
  reconstruction,
  calibrated,
  material,
}: EventDetail & Traces): JSX.Element {
  const unit = (name: string): string => (calibrated ? name : `${name}, uncalibrated`);
  const inMillivolts: Spec = {
    x: { label: 'Time from the trigger (µs)' },
    y: { label: `Signal (${unit('mV')})` },
    layers: [{ shape: 'hairline', colour: INK, ...unpacked(waveform, 1, 1e3) }],
  };
  const spectra: Layer[] = [
    { shape: 'line', colour: FAINT, name: 'original', ...unpacked(spectrum, 1e-3, 1e6) },
  ];
  if (reconstruction) {
    spectra.push({
      shape: 'dashes',
      colour: BLUE,
      name: 'reconstruction',
      ...unpacked(reconstruction, 1e-3, 1e6),
    });
  }
  const inMicrovolts: Spec = {
    x: { label: 'Frequency (kHz)' },
    y: { label: `Magnitude (${unit('µV')})`, fromZero: true },
    layers: spectra,
    bands: bandsOf(material, 'x'),
  };
  return (
    <>
      <Chart title="Waveform" spec={inMillivolts} />
      <Chart title="Spectrum" spec={inMicrovolts} />
    </>
  );
}

function unpacked(
  { start, step, perLevel, levels }: Curve,
  xScale: number,
  yScale: number,
): Pick<Layer, 'x' | 'y'> {
  const bytes = [...Int8Array.from(atob(levels), (byte) => byte.charCodeAt(0))];
  return {
    x: bytes.map((_, i) => (start + i * step) * xScale),
    y: bytes.map((level) => level * perLevel * yScale),
  };
}
