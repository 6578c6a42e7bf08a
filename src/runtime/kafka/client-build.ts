/** Loads the Confluent client on first use, and judges its binary, as infra/kafka/build-client.sh does. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as Rd from '@confluentinc/kafka-javascript';
import { CrackleError, messageOf } from '../../errors.ts';
import { packageFile } from '../../package-files.ts';

const PACKAGE = '@confluentinc/kafka-javascript';
/** TLS, and every codec that a topic or another producer may use. */
const FEATURES = ['gzip', 'snappy', 'lz4', 'zstd', 'ssl'];
const MENDED_MARK = 'crackle_frees_transaction_offsets';

const require = createRequire(import.meta.url);

let loaded: typeof Rd | undefined;

export function rdkafka(): typeof Rd {
  loaded ??= load();
  return loaded;
}

/** The published client never frees a transaction's offsets, and nothing in JavaScript can. Only workers send those. */
export function refuseLeakingClient(): void {
  rdkafka();
  const binary = readFileSync(require.resolve(`${PACKAGE}/build/Release/confluent-kafka-javascript.node`));
  if (!binary.includes(MENDED_MARK)) throw unfit('leaks memory with every commit, so no worker runs on it');
}

function load(): typeof Rd {
  let client: typeof Rd;
  try {
    client = require(`${PACKAGE}/lib/rdkafka`) as typeof Rd;
  } catch (cause) {
    const reason = messageOf(cause).split('\n')[0];
    throw unfit(`is not built for this machine and version of Node (${reason})`, cause);
  }
  const missing = FEATURES.filter((feature) => !client.features.includes(feature));
  if (missing.length > 0) throw unfit(`was built without ${missing.join(', ')}`);
  return client;
}

function unfit(fault: string, cause?: unknown): CrackleError {
  const script = packageFile('infra/kafka/build-client.sh');
  return new CrackleError('broker', `Kafka's native client ${fault}. Run: sh ${script}`, { cause });
}
