/** The Confluent client: set up in one place, and called through promises. */
import { setTimeout as sleep } from 'node:timers/promises';
import type * as Rd from '@confluentinc/kafka-javascript';
import { rdkafka } from './client-build.ts';
import { securitySettings } from './security.ts';

export { type Rd, rdkafka };

/** Where a cluster is, and which part of it is ours. */
export interface Connection {
  /** `host:port`, or several with commas between them. */
  readonly brokers: string;
  /** The prefix of every topic and group. */
  readonly namespace: string;
}

/** Where a topic takes less, or a record is larger, the record goes in fragments: see `MessageLimit`. */
export const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;

/** A call into the client holds one of Node's four pool threads and delays the exit, so each one is short. */
const CALL_MS = 1500;
const RETRY_PAUSE_MS = 50;

/** What every consumer and producer is given. */
export function clientSettings(
  { brokers }: Connection,
  onNoToken?: (reason: string) => void,
): Rd.GlobalConfig {
  return {
    'bootstrap.servers': brokers,
    ...securitySettings(onNoToken),
    'client.id': 'crackle',
    'allow.auto.create.topics': false,
    'enable.metrics.push': false,
    'message.max.bytes': MAX_MESSAGE_BYTES,
    'socket.nagle.disable': true,
    'socket.keepalive.enable': true,
    'reconnect.backoff.max.ms': 1000,
    // A transaction often begins before the broker has finished the last one, and must ask again.
    'retry.backoff.ms': 10,
    'topic.metadata.refresh.interval.ms': 30_000,
    // Failures reach the caller as errors, and the library's own log would only repeat them.
    log_level: 0,
  };
}

export function call<T = void>(start: (done: (error: unknown, result?: T) => void) => void): Promise<T> {
  return new Promise((resolve, reject) =>
    start((error, result) => (error ? reject(error) : resolve(result as T))),
  );
}

/** How long to go on asking a cluster that does not answer. */
export interface Patience {
  readonly limitMs: number;
  readonly signal?: AbortSignal;
}

/** Repeats a call while it fails in a way that passes, such as a timeout or the election of a leader. */
export async function patiently<T>(
  { limitMs, signal }: Patience,
  attempt: (timeoutMs: number) => Promise<T>,
): Promise<T> {
  const deadlineMs = performance.now() + limitMs;
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await attempt(CALL_MS);
    } catch (error) {
      if (!passes(error) || performance.now() > deadlineMs) throw error;
    }
    await sleep(RETRY_PAUSE_MS);
  }
}

export function isClientError(error: unknown): error is Rd.LibrdKafkaError {
  return error instanceof Error && 'origin' in error && 'errno' in error;
}

export type ErrorName = keyof typeof Rd.CODES.ERRORS;

export function isError(error: unknown, ...names: ErrorName[]): boolean {
  return isClientError(error) && names.some((name) => rdkafka().CODES.ERRORS[name] === error.code);
}

/** An error like the client's own, for a failure that only Crackle can see. */
export function clientError(name: ErrorName, message: string): Error {
  const code = rdkafka().CODES.ERRORS[name];
  return Object.assign(new Error(message), { origin: 'local', code, errno: code });
}

function passes(error: unknown): boolean {
  if (!isClientError(error) || error.isFatal || error.isTxnRequiresAbort) return false;
  return (
    error.isRetriable === true ||
    isError(
      error,
      'ERR__TIMED_OUT',
      'ERR__TIMED_OUT_QUEUE',
      'ERR__TRANSPORT',
      'ERR__ALL_BROKERS_DOWN',
      'ERR__WAIT_COORD',
      // A partition's leader has just left the list of brokers.
      'ERR__NOENT',
      'ERR_REQUEST_TIMED_OUT',
      'ERR_UNKNOWN_TOPIC_OR_PART',
      'ERR_LEADER_NOT_AVAILABLE',
      'ERR_NOT_LEADER_FOR_PARTITION',
      'ERR_OFFSET_NOT_AVAILABLE',
      'ERR_NOT_COORDINATOR',
      'ERR_COORDINATOR_NOT_AVAILABLE',
      'ERR_COORDINATOR_LOAD_IN_PROGRESS',
      'ERR_UNSTABLE_OFFSET_COMMIT',
    )
  );
}

/** Connects a consumer or producer. Its first request waits for the cluster for one call's time. */
export async function connected<Client extends Rd.Producer | Rd.KafkaConsumer>(
  patience: Patience,
  create: () => Client,
): Promise<Client> {
  return patiently(patience, async (timeout) => {
    const client = create();
    await call<unknown>((done) => client.connect({ timeout, allTopics: false }, done));
    return client;
  });
}

/** Closes a producer, and drops whatever it has not delivered. */
export function closeProducer(producer: Rd.Producer): Promise<unknown> {
  return call((done) => producer.disconnect(0, done));
}
