import type { JSX } from 'preact';
import type { RuleReadiness } from '../../views.ts';
import { whole } from '../format.ts';

const CAUSES: Record<RuleReadiness['status'], string> = {
  learning: 'learning',
  no_severe_state: 'no severe state',
  uncalibrated: 'uncalibrated',
  held: 'held since the model changed',
  no_model: 'no live model',
  retired: 'retired',
  armed: 'armed',
};

/** A rule that cannot trip must not pass for one that finds nothing wrong. Each is told by its least ready sensor. */
export function Unarmed({
  title,
  rules,
}: {
  title: string;
  rules: readonly RuleReadiness[];
}): JSX.Element | null {
  const leastReady = new Map(rules.toSorted((a, b) => b.learned - a.learned).map((one) => [one.rule, one]));
  const texts = [...leastReady.values()].map(({ rule, status, learned, needed }) => {
    const progress = status === 'learning' ? `, ${whole(learned)} of ${whole(needed)}` : '';
    return `${rule} (${CAUSES[status]}${progress})`;
  });
  return texts.length > 0 ? (
    <p class="unarmed">
      {title}: {texts.sort().join(', ')}
    </p>
  ) : null;
}
