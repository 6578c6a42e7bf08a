import type { z } from 'zod';
import type { CrackleError } from '../errors.ts';
import type { ModelCatalog } from '../models/catalog.ts';
import type { Command } from '../records/generated.ts';
import { type DataKind, isData, type RecordOf, type Stream, type StreamRecord } from '../records/stream.ts';
import type { Store, StoreBy } from './store.ts';

/**
 * One step of the dataflow: a function from a batch of records and explicit state to records.
 * It knows nothing of Kafka, files or the wall clock, and its results do not depend on where batches are cut.
 * `State` is what it keeps for each sensor, or under keys of its own, and `AssetState` what it keeps for each asset.
 */
export interface Operator<In extends DataKind, Out extends DataKind, Settings, State, AssetState = never> {
  readonly description: string;
  /** The kind of data that it reads, or how its settings choose that. */
  readonly reads: In | { kindFor(settings: Settings): In };
  readonly writes: Out;
  /** Checks its part of a topology file, gives the defaults, and generates the reference. */
  readonly settings: z.ZodType<Settings>;
  /** Set by an operator that keeps state. Raise it when the shape changes, and teach `migrate` the old one. */
  readonly stateVersion?: number;
  migrate?(state: unknown, fromVersion: number): State | AssetState;
  /** Only an operator that runs a network returns a promise. The records that it is given are shared: never change them. */
  process(
    records: readonly Stream<RecordOf<In>>[],
    context: Context<Settings, State, AssetState>,
  ): Stream<RecordOf<Out>>[] | Promise<Stream<RecordOf<Out>>[]>;
  /** Takes a command at its place among the records. Without this hook, commands pass the operator by. */
  obey?(command: Command, context: Context<Settings, State, AssetState>): (Stream<RecordOf<Out>> | Command)[];
}

/** An operator as a runner sees it. */
export interface AnyOperator
  extends Omit<Operator<DataKind, DataKind, unknown, unknown, unknown>, 'process' | 'obey'> {
  obey?(command: Command, context: AnyContext): StreamRecord[];
  process(records: readonly StreamRecord[], context: AnyContext): StreamRecord[] | Promise<StreamRecord[]>;
}

export type AnyContext = Context<unknown, unknown, unknown>;

export interface Context<Settings = unknown, State = unknown, AssetState = never> {
  /** The operator's name in the topology. */
  readonly name: string;
  readonly settings: Settings;
  /** Its state for the sensor of a record. */
  readonly bySensor: StoreBy<'asset' | 'sensor', State>;
  /** Its state for the asset of a record. */
  readonly byAsset: StoreBy<'asset', AssetState>;
  /** The store beneath those two, for an operator whose state has other keys. */
  readonly state: Store<State>;
  readonly models: ModelCatalog;
  /** Whether the record is from a time when the plant had inhibited its asset, as for rain or maintenance. */
  isInhibited(record: { asset: string; inhibited?: boolean }): boolean;
  /** Refuses a record: the embedded runner fails, and the Kafka runner sends it to the dead-letter topic. */
  reject(record: StreamRecord, error: CrackleError): void;
  /** Counts an irregularity that was handled, such as `duplicate_chunk`. */
  notice(what: string, count?: number): void;
}

/** Infers an operator's types from its declaration. */
export function defineOperator<
  In extends DataKind,
  Out extends DataKind,
  Settings,
  State = never,
  AssetState = never,
>(operator: Operator<In, Out, Settings, State, AssetState>): Operator<In, Out, Settings, State, AssetState> {
  return operator;
}

/** Replaces each data record by what `transform` makes of it, and leaves the markers in their places. */
export function flatMapData<In extends { kind: string }, Out>(
  records: readonly Stream<In>[],
  transform: (record: In) => readonly Out[],
): Stream<Out>[] {
  return records.flatMap((record): readonly Stream<Out>[] => (isData(record) ? transform(record) : [record]));
}
