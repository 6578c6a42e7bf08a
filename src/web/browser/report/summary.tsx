import type { JSX } from 'preact';
import { isDate } from '../../../records/event-time.ts';
import type { RunReport, SensorFigures } from '../../views.ts';
import { Figure } from '../charts/chart.tsx';
import { Legend } from '../charts/legend.tsx';
import { looksOf } from '../charts/palette.ts';
import { Facts } from '../figures/facts.tsx';
import { hasStates, labelOf, totalOf } from '../figures/layers.ts';
import { number, Table, text } from '../figures/table.tsx';
import { ShareBar, Sparkline } from '../figures/trend.tsx';
import { dateTime, decibels, duration, figure, percent, timeZoneAt, whole } from '../format.ts';

interface Props {
  run: RunReport;
  sensors: readonly SensorFigures[];
  /** The damage index by asset. */
  damage: ReadonlyMap<string, number>;
  hasModels: boolean;
}

export function Summary({ run, sensors, damage, hasModels }: Props): JSX.Element {
  const startS = Math.min(...sensors.filter(({ rangeS }) => rangeS[1] > 0).map(({ rangeS }) => rangeS[0]));
  const { categories } = sensors.find((sensor) => hasStates(sensor.categories)) ?? { categories: [] };
  const looks = looksOf(categories);
  const legend = categories
    .map((category, index) => ({
      name: labelOf(category),
      shape: 'bars' as const,
      colour: looks[index].colour,
    }))
    .slice(0, -1);
  const facts = {
    Assets: whole(new Set(sensors.map(({ asset }) => asset)).size),
    Sensors: whole(sensors.length),
    Events: whole(totalOf(sensors.map(({ events }) => events))),
    Start:
      Number.isFinite(startS) && isDate(1e6 * startS) ? `${dateTime(startS)} ${timeZoneAt(startS)}` : null,
    Topology: run.topology,
  };
  const notices = Object.entries(run.notices).map(
    ([what, count]) => `${what.replaceAll('_', ' ')} (${whole(count)})`,
  );
  const notes = [
    !hasModels && categories.length === 0 && 'The run had no model, so its events have no states.',
    damage.size > 0 && "The damage index counts an asset's severe events beyond those of sound material.",
    sensors.some(({ calibrated }) => !calibrated) &&
      'Where the input gave no scale or gain, decibels and energies are only relative.',
    notices.length > 0 && `Irregularities handled: ${notices.join(', ')}.`,
  ];
  return (
    <>
      <Facts of={facts} />
      <Figure
        title="Sensors, worst first"
        note={notes.filter(Boolean).join(' ')}
        legend={<Legend entries={legend} />}
      >
        <Table<SensorFigures>
          rows={sensors}
          columns={[
            text('Asset', ({ asset }, index) => <a href={`#sensor-${index}`}>{asset}</a>),
            damage.size > 0 && number('Damage index', ({ asset }) => figure(damage.get(asset) ?? null)),
            text('Sensor', ({ sensor }) => sensor),
            number('Length', ({ rangeS }) => duration(rangeS[1] - rangeS[0])),
            number('Events', ({ events }) => whole(events)),
            text('Activity', ({ trend }) => <Sparkline {...trend} />),
            number('Loudest', ({ loudestDb }) => decibels(loudestDb)),
            number('Energy', ({ energyEu }) => figure(energyEu, 'eu')),
            categories.length > 0 && text('States', (sensor) => <ShareBar categories={sensor.categories} />),
            categories.some(({ role }) => role === 'severe') &&
              number('Severe', (sensor) => percent(Number(severeEvents(sensor)) / sensor.events)),
          ]}
        />
      </Figure>
    </>
  );
}

/** Null if the model has no severe state. */
export function severeEvents({ categories }: SensorFigures): number | null {
  const severe = categories.filter(({ role }) => role === 'severe');
  return severe.length > 0 ? totalOf(severe.map(({ events }) => events)) : null;
}
