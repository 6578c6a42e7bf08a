/** The parts of a sensor's status that the overview and its own page both show. */
import type { JSX } from 'preact';
import type { AssetStatus, SensorStatus, ShownPoint } from '../../live-views.ts';
import { Named } from '../charts/legend.tsx';
import { looksOf, roleOf } from '../charts/palette.ts';
import { counted, dateTime, duration, figure, NONE, percent } from '../format.ts';

export function pointText({ value, isShare }: ShownPoint): string {
  return isShare ? percent(value) : figure(value);
}

export function LatestState({ state }: SensorStatus): JSX.Element | string {
  if (state === null) return NONE;
  const states = Array.from({ length: state.stateCount }, (_, rank) => ({
    role: roleOf(rank, state.severeFrom),
  }));
  return <Named look={looksOf(states)[state.state]}>{state.stateName}</Named>;
}

export function Stages({ stages }: SensorStatus): JSX.Element | string {
  if (stages.length === 0) return NONE;
  return (
    <>
      {stages.map(({ task, label, probability, events }) => (
        <div key={task} title={`${task}, from the last ${counted(events, 'event')}`}>
          {label}&nbsp;{percent(probability)}
        </div>
      ))}
    </>
  );
}

export function Quality({ quality: { name, trust, meaning }, dataAgeS }: SensorStatus): JSX.Element {
  const isStale = ['silent', 'no-worker', 'no-broker'].includes(name);
  return (
    <span class={`quality ${trust} ${name}`} title={meaning}>
      {isStale
        ? `stale${dataAgeS === null ? '' : ` ${duration(Math.max(1, Math.round(dataAgeS)))}`}`
        : name.replace('-', ' ')}
    </span>
  );
}

export function Inhibit({ inhibit }: AssetStatus): JSX.Element | null {
  if (!inhibit) return null;
  const until = inhibit.untilUs === null ? '' : ` until ${dateTime(inhibit.untilUs / 1e6)}`;
  return (
    <p class="unarmed">
      Inhibited by {inhibit.by}
      {until}: no damage rule acts.
    </p>
  );
}
