import type { JSX } from 'preact';
import type { SourceMap } from '../../views.ts';
import { Chart, Figure } from '../charts/chart.tsx';
import { INK, MUTED } from '../charts/palette.ts';
import type { Targets } from '../charts/picker.tsx';
import type { Spec } from '../charts/spec.ts';
import { byName, counted, decibels, figure, percent, whole } from '../format.ts';
import type { OpenEvent } from './event-dialog.tsx';
import { number, Table, text } from './table.tsx';

const TITLE = 'Located sources';

export function SourceFigure({ map, onOpen }: { map: SourceMap; onOpen: OpenEvent }): JSX.Element {
  const { asset, sources, sensors, located, isLine } = map;
  if (sources.length === 0) return <Zones {...map} />;
  // A line may run in any direction, and is drawn along the axis that it follows most.
  const spread = (axis: number): number => new Set(sources.map(({ at }) => at[axis])).size;
  const along = isLine && spread(1) > spread(0) && spread(0) === 1 ? 1 : 0;
  const x = sources.map(({ at }) => at[along]);
  const y = sources.map(({ at, amplitudeDb }) => (isLine ? amplitudeDb : at[1]));
  const sensorX = sensors.map(({ at }) => at[along]);
  const sensorY = sensors.map(({ at }) => (isLine ? Math.min(...y) - 10 : at[1]));
  const [from, to] = [Math.min(...x, ...sensorX), Math.max(...x, ...sensorX)];
  const margin = 0.05 * (to - from) || 1;
  const spec: Spec = {
    x: { label: `${'xy'[along]} (m)`, range: [from - margin, to + margin] },
    y: { label: isLine ? 'Amplitude (dB)' : 'y (m)' },
    isMap: !isLine,
    layers: [
      { shape: 'circle', colour: MUTED, name: 'source', x, y },
      {
        shape: 'sensor',
        colour: INK,
        name: sensors.length > 0 ? 'sensor' : undefined,
        x: sensorX,
        y: sensorY,
      },
    ],
    notes: sensors.map(({ sensor }, i) => ({ text: sensor, colour: INK, x: sensorX[i], y: sensorY[i] })),
  };
  const targets: Targets = {
    ids: sources.map(({ eventId }) => eventId),
    x,
    y,
    describe: (i) =>
      `${sources[i].at.map((metres) => figure(metres, 'm')).join(', ')}, ${decibels(sources[i].amplitudeDb)}`,
    open: (i) => onOpen({ asset, sensor: sources[i].sensor, eventId: sources[i].eventId }),
  };
  const note = `${whole(sources.length)} of the asset's ${counted(located, 'source')} in the time shown.`;
  return <Chart title={TITLE} note={note} size="tall" spec={spec} targets={targets} />;
}

function Zones({ zones, located }: SourceMap): JSX.Element {
  return (
    <Figure title={TITLE} note="Only the nearest sensor of each source is known.">
      <Table
        rows={zones.toSorted((a, b) => byName(a.sensor, b.sensor))}
        columns={[
          text('Nearest sensor', ({ sensor }) => sensor),
          number('Sources', ({ sources }) => whole(sources)),
          number('Share', ({ sources }) => percent(sources / located)),
        ]}
      />
    </Figure>
  );
}
