import type { DamageState, DeadLetter, Diagnosis, Transition } from '../records/generated.ts';
import { isInOwnTopic } from '../records/kinds.ts';
import { sampleCount } from '../records/samples.ts';
import type { StreamRecord } from '../records/stream.ts';

export type Sensor = { asset: string; sensor: string };

/** What a batch adds to the metrics if it commits. It keeps no samples alive. */
export class BatchCounts {
  readonly samples: (Sensor & { count: number })[] = [];
  readonly events: Sensor[] = [];
  readonly results: (DamageState | Transition | Diagnosis)[] = [];
  readonly deadLetters: DeadLetter[] = [];
  /** When the broker appended the oldest input. */
  oldestInputMs = Number.POSITIVE_INFINITY;

  read(record: StreamRecord | undefined, appendedMs = Date.now()): void {
    this.oldestInputMs = Math.min(this.oldestInputMs, appendedMs);
    if (record?.kind !== 'waveform') return;
    this.samples.push({
      asset: record.asset,
      sensor: record.sensor,
      count: Math.floor(sampleCount(record.signal)),
    });
  }

  wrote(topic: string, record: StreamRecord): void {
    if (!isInOwnTopic(record, topic)) return;
    if (record.kind === 'event') this.events.push({ asset: record.asset, sensor: record.sensor });
    if (record.kind === 'state' || record.kind === 'transition' || record.kind === 'diagnosis')
      this.results.push(record);
  }
}
