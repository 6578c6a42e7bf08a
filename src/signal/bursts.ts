/** Finds bursts in a series of levels, with an AE instrument's timers. Positions and times are in samples. */
import type { Samples } from '../records/samples.ts';

/** A level this many times the recent ones (17 dB in power) is a new hit on the tail of the last. */
const FRESH_ONSET = 50;
/** The recent levels are five, less the newest, which may already hold the edge of the new hit. */
const RECENT_LEVELS = 5;

export interface BurstRule {
  /** Samples from one level to the next. */
  readonly step: number;
  /** Samples from a level's position to the instant that it describes. */
  readonly centre: number;
  /** A level above this opens a burst. */
  readonly threshold: number;
  /** A level above this keeps it open. */
  readonly release: number;
  /** Hit definition time: the quiet that ends a burst. */
  readonly hdt: number;
  /** Hit lockout time: the deafness after it. */
  readonly hlt: number;
  readonly longest: number;
  /** Whether only a rise is a hit: lasting sound then gives one burst, and a fresh onset on top of it another. */
  readonly needsOnset: boolean;
}

export interface BurstTracker {
  /** `ringing`: the sound goes on, but is no longer recorded. */
  phase: 'idle' | 'open' | 'ringing';
  trigger: number;
  lastActive: number;
  lockedUntil: number;
  recent: number[];
  /** The highest level since the caller last cleared it. */
  peak: number;
}

export interface Span {
  readonly trigger: number;
  readonly end: number;
}

export function idleTracker(): BurstTracker {
  return { phase: 'idle', trigger: 0, lastActive: 0, lockedUntil: 0, recent: [], peak: 0 };
}

/** Follows the levels |value - offset|, the first of them at position `first`. Returns the bursts that end. */
export function trackBursts(
  tracker: BurstTracker,
  values: Samples,
  offset: number,
  first: number,
  rule: BurstRule,
): Span[] {
  const spans: Span[] = [];
  for (let i = 0; i < values.length; i++) {
    if (tracker.phase === 'idle') {
      i = nextAbove(tracker, values, i, offset, rule.threshold);
      if (i >= values.length) break;
    }
    const position = first + i * rule.step;
    const level = Math.abs(values[i] - offset);
    if (level > tracker.peak) tracker.peak = level;
    if (tracker.phase !== 'idle') {
      const span = advance(tracker, position, level, rule);
      if (span) spans.push(span);
    }
    if (tracker.phase === 'idle' && level > rule.threshold && position >= tracker.lockedUntil) {
      tracker.phase = 'open';
      tracker.trigger = position;
      tracker.recent = [];
    }
    if (level > rule.release) tracker.lastActive = position + rule.centre;
    if (rule.needsOnset && tracker.recent.push(level) > RECENT_LEVELS) tracker.recent.shift();
  }
  return spans;
}

/** The open burst, if there is one, when the signal stops at `end`. */
export function cutShort(tracker: BurstTracker, end: number, rule: BurstRule): Span[] {
  if (tracker.phase !== 'open') return [];
  tracker.phase = 'ringing';
  const { trigger, lastActive } = tracker;
  return [{ trigger, end: Math.min(end, lastActive + rule.hdt, trigger + rule.longest) }];
}

function advance(tracker: BurstTracker, position: number, level: number, rule: BurstRule): Span | null {
  const { phase, trigger, lastActive, recent } = tracker;
  const isOpen = phase === 'open';
  const quietAt = lastActive + rule.hdt;
  const fullAt = isOpen ? trigger + rule.longest : Number.POSITIVE_INFINITY;
  const end = Math.min(quietAt, fullAt, position);
  const isFresh =
    level > rule.threshold &&
    recent.length === RECENT_LEVELS &&
    (!isOpen || position >= trigger + rule.hdt) &&
    level > FRESH_ONSET * Math.max(recent[0], recent[1], recent[2], recent[3]);
  if (position < quietAt && position < fullAt && !isFresh) return null;

  tracker.phase = rule.needsOnset && position < quietAt && !isFresh ? 'ringing' : 'idle';
  if (!isOpen) return null;
  tracker.lockedUntil = end + rule.hlt;
  return { trigger, end };
}

function nextAbove(
  tracker: BurstTracker,
  values: Samples,
  from: number,
  offset: number,
  threshold: number,
): number {
  let low = offset;
  let high = offset;
  let i = from;
  for (; i < values.length; i++) {
    const value = values[i];
    if (value >= low && value <= high) continue;
    if (Math.abs(value - offset) > threshold) break;
    if (value < low) low = value;
    else high = value;
  }
  tracker.peak = Math.max(tracker.peak, offset - low, high - offset);
  return i;
}
