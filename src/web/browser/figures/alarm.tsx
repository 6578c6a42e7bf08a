/** How an alarm looks, and why it was raised. */
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Alarm, AlarmPriority } from '../../../records/generated.ts';
import { dateTime, eventTime, figure } from '../format.ts';
import { Dialog } from './dialog.tsx';
import { EventView, type LoadEvent } from './event-dialog.tsx';
import { Facts } from './facts.tsx';

/** Each priority has a shape and a word, so that colour is never the only sign. */
const SHAPES: Record<AlarmPriority, string> = {
  high: 'M1 1h10v10H1z',
  medium: 'M6 0l6 11H0z',
  low: 'M6 0l6 6-6 6-6-6z',
};

interface BadgeProps {
  priority: AlarmPriority;
  /** Filled while it waits for a person, and an outline otherwise. */
  isUrgent: boolean;
  children?: ComponentChildren;
}

export function Badge({ priority, isUrgent, children }: BadgeProps): JSX.Element {
  return (
    <span class={`badge ${priority} ${isUrgent ? 'urgent' : ''}`}>
      <svg viewBox="0 0 12 12" aria-hidden="true">
        <path d={SHAPES[priority]} />
      </svg>
      {children ?? priority}
    </span>
  );
}

export function placeOf({ asset, sensor }: Alarm): string {
  return [asset || 'The site', sensor && `sensor ${sensor}`].filter(Boolean).join(', ');
}

export function stateOf({ state, active, acknowledgedBy, shelvedBy, shelvedUntilUs }: Alarm): string {
  if (state === 'shelved') return `Shelved by ${shelvedBy} until ${dateTime(Number(shelvedUntilUs) / 1e6)}`;
  const seen = acknowledgedBy === null ? 'unacknowledged' : `acknowledged by ${acknowledgedBy}`;
  return `${active ? 'Active' : 'Cleared'}, ${seen}`;
}

export function AlarmDialog({
  alarm,
  load,
  onClose,
}: {
  alarm: Alarm;
  load: LoadEvent;
  onClose(): void;
}): JSX.Element {
  const { asset, sensor, priority, reason } = alarm;
  const [eventId, show] = useState(reason.eventIds.at(-1));
  const measured = (value: number | null): string | null =>
    value === null ? null : figure(value, reason.unit);
  const facts = {
    Priority: <Badge priority={priority} isUrgent={false} />,
    Raised: eventTime(alarm.raisedUs / 1e6),
    State: stateOf(alarm),
    Value: measured(reason.value),
    Baseline: measured(reason.baseline),
    Limit: measured(reason.limit),
    Model: reason.modelId && <code>{reason.modelId}</code>,
    Comment: alarm.comment,
  };
  return (
    <Dialog title={`${alarm.rule} on ${placeOf(alarm)}`} onClose={onClose}>
      <div class="stack">
        <div class="card stack">
          <p>{reason.message}</p>
          <Facts of={facts} />
        </div>
        {eventId !== undefined && (
          <>
            <fieldset class="choices">
              <legend>The events behind it</legend>
              {reason.eventIds.map((id, index) => (
                <button key={id} type="button" aria-pressed={id === eventId} onClick={() => show(id)}>
                  {index + 1}
                </button>
              ))}
            </fieldset>
            <EventView key={eventId} event={{ asset, sensor, eventId }} load={load} />
          </>
        )}
      </div>
    </Dialog>
  );
}
