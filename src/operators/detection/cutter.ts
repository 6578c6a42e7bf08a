/** Cuts the bursts out of a continuous signal, and keeps progress behind them. */
import type { AeEvent, Progress, Spectra, Trigger, Windows } from '../../records/generated.ts';
import { packSamples, type Samples, samplesOf } from '../../records/samples.ts';
import { originOf, type Stream } from '../../records/stream.ts';
import { type BurstTracker, cutShort, idleTracker, type Span, trackBursts } from '../../signal/bursts.ts';
import { joinSamples } from '../../signal/join-samples.ts';
import { pickOnset } from '../../signal/onset.ts';
import { withoutHum } from '../../signal/without-hum.ts';
import { describeEvent } from '../describe-event.ts';
import { type Detector, type DetectSettings, detectorFor } from './detectors.ts';
import { timeAt } from './sample-clock.ts';

export interface Cutter {
  readonly runId: string;
  tracker: BurstTracker;
  /** The latest samples of the stretch, which a burst may yet need. Null between stretches. */
  kept: Samples | null;
  /** The index after the last sample seen. */
  nextIndex: number;
  /** No burst starts before this: the start of the stretch, or the end of the last burst. */
  earliest: number;
  /** Whether samples were lost just before the next stretch. */
  afterLoss: boolean;
  /** What the piece said in which the open burst began. */
  tags: Pick<Spectra, 'load' | 'label'>;
  /** Progress that waits for bursts which may have begun before it. */
  readonly waiting: Progress[];
  /** The highest level since the last progress, and the threshold. */
  peakDb: number | null;
  thresholdDb: number | null;
}

type Output = Stream<AeEvent>[];

export function newCutter(runId: string): Cutter {
  return {
    runId,
    tracker: idleTracker(),
    kept: null,
    nextIndex: 0,
    earliest: 0,
    afterLoss: false,
    tags: { load: null, label: null },
    waiting: [],
    peakDb: null,
    thresholdDb: null,
  };
}

export function cutPiece(
  cutter: Cutter,
  piece: Spectra,
  windows: Windows,
  settings: DetectSettings,
  output: Output,
): void {
  const detector = detectorFor(settings, piece, windows);
  const { values, offset, rule, pretrigger } = detector;
  const first = piece.firstSampleIndex;
  const samples = samplesOf(piece.signal);
  const followsOn = cutter.kept !== null && first === cutter.nextIndex;
  if (!followsOn) beginStretch(cutter, first, detector, windows);
  const kept = (followsOn && cutter.kept) || samples.subarray(0, 0);
  const { tracker } = cutter;
  cutter.nextIndex = first + samples.length;

  const keptFrom = first - kept.length;
  const between = (from: number, to: number): Samples =>
    joinSamples([
      kept.subarray(Math.max(0, from - keptFrom), Math.max(0, to - keptFrom)),
      samples.subarray(Math.max(0, from - first), Math.max(0, to - first)),
    ]);
  const { anchorIndex, anchorTimeUs } = windows;
  const clock = { anchorIndex, anchorTimeUs, sampleRateHz: piece.signal.sampleRateHz };
  // A window that triggers says only roughly where the burst began: it may be a little before it.
  const reach = rule.centre;
  // The amplitude detector takes the signal as an instrument would. The others need a window before it to see hum.
  const lead = pretrigger + (reach === 0 ? 0 : windows.size);
  const eventOf = ({ trigger, end }: Span): AeEvent => {
    const from = Math.max(cutter.earliest, trigger - reach);
    const raw = between(from - lead, end);
    const clean = reach === 0 ? raw : withoutHum(raw, windows.size, clock.sampleRateHz);
    const start = end - raw.length;
    const onset =
      reach === 0 ? trigger : from + pickOnset(clean.subarray(from - start, trigger + 3 * reach - start));
    const { load, label } = trigger < first ? cutter.tags : piece;
    cutter.earliest = end;
    const describe = (signal: Samples): AeEvent => {
      const burst = signal.subarray(Math.max(0, onset - pretrigger - start));
      const pretriggerSamples = burst.length - (end - onset);
      return describeEvent(
        {
          ...originOf(piece),
          timeUs: timeAt(clock, onset),
          sampleIndex: onset,
          signal: { ...piece.signal, ...packSamples(burst) },
          pretriggerSamples,
          trigger: triggerOf(settings, burst.length, pretriggerSamples),
          load,
          label,
          recordingStartUs: piece.recordingStartUs,
          loadUnitNewtons: piece.loadUnitNewtons,
        },
        settings.event,
      );
    };
    // A clipped burst stays as it came: taking the hum out would bend its flat top.
    const asItCame = describe(raw);
    return clean === raw || asItCame.saturated ? asItCame : describe(clean);
  };

  const spans = trackBursts(tracker, values, offset, first, rule);
  if (windows.endsStretch) spans.push(...cutShort(tracker, cutter.nextIndex, rule));
  for (const event of spans.map(eventOf)) {
    releaseProgress(cutter, event.timeUs, output);
    output.push(event);
  }

  const isOpen = tracker.phase === 'open';
  const undecided = (isOpen ? tracker.trigger : cutter.nextIndex) - reach;
  releaseProgress(cutter, windows.endsStretch ? Number.POSITIVE_INFINITY : timeAt(clock, undecided), output);
  cutter.kept = windows.endsStretch ? null : between(undecided - lead, cutter.nextIndex);
  if (isOpen && tracker.trigger >= first) cutter.tags = { load: piece.load, label: piece.label };
  cutter.peakDb = detector.decibels(tracker.peak);
  cutter.thresholdDb = detector.decibels(rule.threshold);
}

/** Adds the detector's levels to a progress, and passes it on once no burst can precede it. */
export function holdProgress(cutter: Cutter, progress: Progress, output: Output): void {
  const { peakDb: detectionLevelDb, thresholdDb: detectionThresholdDb } = cutter;
  cutter.waiting.push(
    progress.rmsDb === null ? progress : { ...progress, detectionLevelDb, detectionThresholdDb },
  );
  cutter.peakDb = null;
  cutter.tracker.peak = 0;
  if (cutter.kept === null) releaseProgress(cutter, Number.POSITIVE_INFINITY, output);
}

function releaseProgress({ waiting }: Cutter, untilUs: number, output: Output): void {
  const due = waiting.findLastIndex(({ timeUs }) => timeUs <= untilUs) + 1;
  output.push(...waiting.splice(0, due));
}

/** A sound that is already under way after a loss, or that a brief break has cut in two, is no new hit. */
function beginStretch(cutter: Cutter, first: number, { rule }: Detector, { size }: Windows): void {
  const { tracker } = cutter;
  const goesOn = tracker.phase !== 'idle' && first - cutter.nextIndex < rule.longest;
  tracker.phase = goesOn || cutter.afterLoss ? 'ringing' : 'idle';
  tracker.lastActive = first + Math.min(0, size / 2 - rule.hdt);
  if (!goesOn) tracker.recent = [];
  cutter.earliest = first;
  cutter.afterLoss = false;
}

/** The amplitude detector defines its hits as an instrument does, and says so as one would. */
function triggerOf(
  settings: DetectSettings,
  totalSamples: number,
  pretriggerSamples: number,
): Trigger | null {
  if (settings.detector !== 'amplitude') return null;
  const { thresholdDb, hdtUs, pdtUs = null } = settings;
  return {
    totalSamples,
    partOffset: 0,
    pretriggerSamples,
    fractionUs: 0,
    thresholdDb,
    hdtUs,
    pdtUs,
    sumsToLastCrossing: false,
  };
}
