/** One event: its features, its waveform, and its spectrum with the autoencoder's reconstruction. */
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../errors.ts';
import type { EventDetail, PackedCurve, SensorName } from '../../views.ts';
import { Chart } from '../charts/chart.tsx';
import { BLUE, FAINT, INK } from '../charts/palette.ts';
import type { Layer, Spec } from '../charts/spec.ts';
import { decibels, eventTime, figure, percent, whole } from '../format.ts';
import { Dialog } from './dialog.tsx';
import { Empty, Facts, Loading } from './facts.tsx';
import { bandsOf, labelOf } from './layers.ts';

export interface EventName extends SensorName {
  readonly eventId: string;
  /** The event most like it whose waveform is held. */
  readonly standInId?: string;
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
  const [eventId, show] = useState(event.eventId);
  const [detail, setDetail] = useState<EventDetail | string | null>();
  useEffect(() => {
    load({ ...event, eventId }).then(setDetail, (error) => setDetail(messageOf(error)));
  }, [eventId]);

  if (detail === undefined) return <Loading />;
  if (typeof detail === 'string') return <Empty title="The event did not load">{detail}</Empty>;
  if (detail) return <EventFigures {...detail} />;
  const { standInId } = event;
  return (
    <Empty title="This waveform is not held here">
      Only a share of the waveforms is kept for display. The events topic, or the run's events.avro, has this
      one as <code>{eventId}</code>.
      {standInId && standInId !== eventId && (
        <button type="button" onClick={() => show(standInId)}>
          Show the nearest event that has one
        </button>
      )}
    </Empty>
  );
}

function EventFigures(event: EventDetail): JSX.Element {
  const { waveform, spectrum, reconstruction, calibrated } = event;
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
    bands: bandsOf(event.material, 'x'),
  };
  const facts = {
    Time: eventTime(event.timeUs / 1e6, 3),
    State: event.category.role === 'none' ? null : labelOf(event.category),
    ...Object.fromEntries(
      event.diagnoses.map((d) => [`Diagnosis (${d.task})`, `${d.label}, ${percent(d.probability)}`]),
    ),
    Amplitude: `${decibels(event.amplitudeDb)}${event.saturated ? ', saturated' : ''}${event.interference ? ', interference' : ''}`,
    'Louder sound in the record': event.louderDb === null ? null : decibels(event.louderDb),
    'Peak frequency': figure(event.peakFrequencyHz / 1000, 'kHz'),
    Energy: figure(event.energyEu, 'eu'),
    'Rise time': figure(event.riseTimeUs, 'µs'),
    Duration: figure(event.durationUs, 'µs'),
    Counts: whole(event.counts),
    Load: event.load === null ? null : figure(event.load),
    Label: event.label,
  };
  return (
    <div class="stack">
      <Facts of={facts} />
      <Chart title="Waveform" spec={inMillivolts} />
      <Chart title="Spectrum" spec={inMicrovolts} />
    </div>
  );
}

function unpacked(
  { start, step, perLevel, levels }: PackedCurve,
  xScale: number,
  yScale: number,
): Pick<Layer, 'x' | 'y'> {
  const bytes = [...Int8Array.from(atob(levels), (byte) => byte.charCodeAt(0))];
  return {
    x: bytes.map((_, i) => (start + i * step) * xScale),
    y: bytes.map((level) => level * perLevel * yScale),
  };
}
