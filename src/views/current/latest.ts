/** The latest records of a sensor or an asset. The table of kinds says which are held. */
import { isCounted } from '../../models/states/ranks.ts';
import { KINDS } from '../../records/kinds.ts';
import type { DataKind, DataRecord, RecordOf } from '../../records/stream.ts';

export interface Holder {
  /** One record of a kind, or one for each value of the kind's `by`, in their order. */
  readonly latest: { [K in DataKind]?: readonly DataRecord[] };
}

export function remember({ latest }: Holder, record: DataRecord): void {
  // Noise and novel signals leave a sensor in the state that it had.
  if (record.kind === 'state' && !isCounted(record)) return;
  const { by } = KINDS[record.kind];
  const nameOf = (one: DataRecord): string => (by ? String(one[by as keyof DataRecord]) : '');
  const others = latest[record.kind]?.filter((one) => nameOf(one) !== nameOf(record)) ?? [];
  const isRetired = record.kind === 'condition' && record.status === 'retired';
  latest[record.kind] = isRetired
    ? others
    : [...others, record].sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
}

export function allLatest<K extends DataKind>({ latest }: Holder, kind: K): readonly RecordOf<K>[] {
  return (latest[kind] ?? []) as readonly RecordOf<K>[];
}

export function latestOf<K extends DataKind>(holder: Holder, kind: K): RecordOf<K> | undefined {
  return allLatest(holder, kind)[0];
}
