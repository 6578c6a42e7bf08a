/** A sensor's figures that have time on their x axis. They share its range, and zoom together. */
import type { JSX } from 'preact';
import type { Activity, SensorFigures, Values } from '../../views.ts';
import { Chart } from '../charts/chart.tsx';
import { INK, looksOf, MUTED } from '../charts/palette.ts';
import type { Targets } from '../charts/picker.tsx';
import type { Layer, Range, Spec } from '../charts/spec.ts';
import { decibelUnit, duration, percent } from '../format.ts';
import {
  bandsOf,
  centresOf,
  frequencyRange,
  labelOf,
  levelLine,
  scatter,
  stacked,
  totalOf,
} from './layers.ts';

export interface TimeProps {
  sensor: SensorFigures;
  /** What their specs have in common. */
  frame: Pick<Spec, 'x' | 'notes' | 'hasGutter'>;
  events: Omit<Targets, 'x' | 'y'>;
  onZoom(range: Range): void;
}

export function Amplitude({ sensor, frame, events, onZoom }: TimeProps): JSX.Element {
  const { hits, categories, calibrated } = sensor;
  const { timeS: x, amplitudeDb: y, load } = hits;
  const layers = scatter(categories, hits, x, y);
  const hasLoad = load.some((value) => value !== null);
  if (hasLoad) layers.push({ shape: 'line', colour: INK, name: 'load', x, y: load, onRight: true });
  const right = hasLoad ? { label: 'Load (as recorded)', fromZero: true } : undefined;
  // The top figure names the alarms for all below it.
  const notes = frame.notes?.map((note, index) => ({ ...note, text: sensor.alarms[index].rule }));
  const spec = { ...frame, notes, y: { label: `Amplitude (${decibelUnit(calibrated)})` }, right, layers };
  return <Chart title="Amplitude" spec={spec} targets={{ ...events, x, y }} onZoom={onZoom} />;
}

export function PeakFrequency({ sensor, frame, events, onZoom }: TimeProps): JSX.Element {
  const { hits, categories, material } = sensor;
  const { timeS: x, peakKhz: y } = hits;
  const spec = {
    ...frame,
    y: { label: 'Peak frequency (kHz)', range: frequencyRange(material, y) },
    layers: scatter(categories, hits, x, y),
    bands: bandsOf(material, 'y'),
  };
  const title = material ? `Peak frequency, over the ${material.name} bands` : 'Peak frequency';
  return <Chart title={title} spec={spec} targets={{ ...events, x, y }} onZoom={onZoom} />;
}

export function EventCounts({ sensor, frame, onZoom }: TimeProps): JSX.Element {
  const { activity, categories } = sensor;
  const looks = looksOf(categories);
  const parts = categories.map((category, index) => ({
    name: category.events > 0 && category.role !== 'none' ? labelOf(category) : undefined,
    colour: looks[index].colour,
    counts: activity.counts[index],
    isSevere: category.role === 'severe',
  }));
  // The eye compares lengths best from a common base, so the severe states get it.
  const layers = stacked(
    activity,
    parts.toSorted((a, b) => Number(b.isSevere) - Number(a.isSevere)),
  );
  return (
    <Chart title="Activity" size="low" spec={{ ...frame, y: countAxis(activity), layers }} onZoom={onZoom} />
  );
}

export function Diagnoses({ sensor: { activity }, frame, onZoom }: TimeProps): JSX.Element[] {
  return activity.diagnoses.map(({ task, labels }) => {
    const total = totalOf(labels.map(({ counts }) => totalOf(counts)));
    const ordered = labels.toSorted((a, b) => Number(b.label === 'severe') - Number(a.label === 'severe'));
    const looks = looksOf(ordered.map(({ label }) => ({ role: label === 'severe' ? 'severe' : 'mild' })));
    const parts = ordered.map(({ label, counts }, index) => ({
      name: `${label} ${percent(totalOf(counts) / total)}`,
      colour: looks[index].colour,
      counts,
    }));
    const spec = { ...frame, y: countAxis(activity), layers: stacked(activity, parts) };
    return <Chart key={task} title={`Diagnoses: ${task}`} size="low" spec={spec} onZoom={onZoom} />;
  });
}

/** Only a continuous signal has levels. */
export function Levels({ sensor: { levels, calibrated }, frame, onZoom }: TimeProps): JSX.Element | null {
  if (levels.detectionDb.every((level) => level === null)) return null;
  const against = (level: [string, Values], reference: [string, Values]): Layer[] => [
    { shape: 'line', colour: MUTED, name: level[0], ...levelLine(levels, level[1]) },
    { shape: 'dashes', colour: INK, name: reference[0], ...levelLine(levels, reference[1]) },
  ];
  const detection = against(['highest level', levels.detectionDb], ['threshold', levels.thresholdDb]);
  const signal = against(['RMS', levels.rmsDb], ['noise floor', levels.noiseFloorDb]);
  return (
    <>
      <Chart
        title="Detection"
        size="low"
        spec={{ ...frame, y: { label: 'Level (dB)', fromZero: true }, layers: detection }}
        onZoom={onZoom}
      />
      <Chart
        title="Continuous signal"
        size="low"
        spec={{ ...frame, y: { label: decibelUnit(calibrated), fromZero: true }, layers: signal }}
        onZoom={onZoom}
      />
    </>
  );
}

export function Accumulated({
  sensor: { activity, categories },
  frame,
  onZoom,
}: TimeProps): JSX.Element | null {
  if (activity.content.length === 0) return null;
  const looks = looksOf(categories);
  const layers = activity.content.map(
    (y, rank): Layer => ({
      shape: rank % 2 === 0 ? 'line' : 'dashes',
      colour: looks[rank].colour,
      name: labelOf(categories[rank]),
      x: centresOf(activity, y),
      y,
    }),
  );
  const spec = { ...frame, y: { label: 'Content (no unit)', fromZero: true }, layers };
  return <Chart title="Accumulated frequency content" size="low" spec={spec} onZoom={onZoom} />;
}

function countAxis({ widthS }: Activity): Spec['y'] {
  return { label: `Events per ${duration(widthS)}`, fromZero: true, scale: 'whole' };
}
