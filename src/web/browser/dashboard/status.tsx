/** The parts of a sensor's status that the overview and its own page both show. */
import type { JSX } from 'preact';
import type { AssetStatus, SensorStatus } from '../../live-views.ts';
import { Named } from '../charts/legend.tsx';
import { looksOf, roleOf } from '../charts/palette.ts';
import { dateTime, duration, NONE, whole } from '../format.ts';

const UNARMED = {
  learning: 'learning',
  no_severe_state: 'the model has no severe state',
  uncalibrated: 'the sensor is uncalibrated',
  held: 'held since the model changed',
  armed: 'armed',
};

export function LatestState({ state }: SensorStatus): JSX.Element | string {
  if (state === null) return NONE;
  const upToIt = Array.from({ length: state.rank + 1 }, (_, rank) => ({
    role: roleOf(rank, state.severeFrom),
  }));
  return <Named look={looksOf(upToIt)[state.rank]}>{state.name}</Named>;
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

/** A rule that cannot trip must not pass for one that finds nothing wrong. */
export function Unarmed({ sensors }: { sensors: readonly SensorStatus[] }): JSX.Element | null {
  const leastReady = sensors.flatMap(({ unarmed }) => unarmed).sort((a, b) => b.learned - a.learned);
  const rules = new Map(leastReady.map((condition) => [condition.rule, condition]));
  const texts = [...rules.keys()].sort().map((rule) => {
    const { status, learned, needed } = rules.get(rule) as SensorStatus['unarmed'][number];
    return `${rule} (${UNARMED[status]}${status === 'learning' ? `, ${whole(learned)} of ${whole(needed)}` : ''})`;
  });
  return texts.length > 0 ? <p class="unarmed">Not armed: {texts.join(', ')}</p> : null;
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
