/** The one table of the kinds of data. Topologies, topics, run folders and every view go by it. */
import type { DataKind, RecordOf } from './stream.ts';

export interface KindRow<K extends DataKind = DataKind> {
  /** Where such records go unless a topology says otherwise. Views read this topic and no other. */
  readonly topic: string;
  /** How long Kafka keeps them: a class of `runtime/kafka/topics.ts`. */
  readonly keeps: 'raw' | 'passing' | 'events' | 'results' | 'forever';
  /** Bulk only travels to the next operator. Its topic can be fused, and nothing stores it. All else is in the history. */
  readonly bulk?: true;
  /** Each one sums up those before it, so of those in one second of a sensor the history needs only the last. */
  readonly sumsUp?: true;
  /** The current view holds the latest one of each sensor or asset, for points to read. */
  readonly latest?: 'sensor' | 'asset';
  /** It holds one for each value of this field. */
  readonly by?: keyof RecordOf<K> & string;
}

// biome-ignore format: a table reads best in columns.
export const KINDS: { readonly [K in DataKind]: KindRow<K> } = {
  waveform:   { topic: 'waveforms',   keeps: 'raw', bulk: true },
  spectra:    { topic: 'spectra',     keeps: 'raw', bulk: true },
  segment:    { topic: 'segments',    keeps: 'raw', bulk: true },
  latent:     { topic: 'latents',     keeps: 'passing', bulk: true },
  event:      { topic: 'events',      keeps: 'events' },
  state:      { topic: 'states',      keeps: 'results', latest: 'sensor' },
  transition: { topic: 'transitions', keeps: 'results', latest: 'sensor', sumsUp: true },
  diagnosis:  { topic: 'diagnoses',   keeps: 'results', latest: 'sensor', by: 'task' },
  stage:      { topic: 'stages',      keeps: 'results', latest: 'sensor', by: 'task' },
  damage:     { topic: 'damage',      keeps: 'results', latest: 'asset' },
  activity:   { topic: 'activity',    keeps: 'results' },
  location:   { topic: 'locations',   keeps: 'results' },
  cutover:    { topic: 'cutovers',    keeps: 'results' },
  condition:  { topic: 'conditions',  keeps: 'forever', latest: 'sensor', by: 'rule' },
  alarm:      { topic: 'alarms',      keeps: 'forever' },
};

export const DATA_KINDS = Object.keys(KINDS) as readonly DataKind[];

/** The kinds that are worth keeping. */
export const RESULT_KINDS = DATA_KINDS.filter((kind) => !KINDS[kind].bulk);

export function kindOfTopic(topic: string): DataKind | undefined {
  return DATA_KINDS.find((kind) => KINDS[kind].topic === topic);
}

/** Whether a record is data in the topic of its kind, and not a copy that some operator keeps in a topic of its own. */
export function isInOwnTopic(record: { kind: string }, topic: string): record is RecordOf<DataKind> {
  return KINDS[record.kind as DataKind]?.topic === topic;
}
