import { CrackleError, messageOf } from '../../errors.ts';
import {
  type Connection,
  clientSettings,
  connected,
  isClientError,
  isError,
  type Rd,
  rdkafka,
} from './client.ts';

const PATIENCE_MS = 6000;

/** The client only ever reports a timeout. The cause is in its log, and these are in the order of blame. */
const CAUSES: [RegExp, (brokers: string, detail: string) => string][] = [
  [
    /SASL (authentication error|\S+ mechanism handshake failed)/,
    (brokers) =>
      `Kafka at ${brokers} refused the login. Check CRACKLE_KAFKA_USERNAME, its password and mechanism.`,
  ],
  [
    /SSL handshake failed|SSL routines/,
    (brokers, detail) =>
      `TLS with Kafka at ${brokers} failed. Check CRACKLE_KAFKA_CA_FILE and the host name. ${detail}`,
  ],
  [
    /security\.protocol|Invalid response size|in state APIVERSION_QUERY/,
    (brokers) => `${brokers} is no Kafka broker, or one that needs TLS or a login. See docs/kafka.md.`,
  ],
];

/** A connected handle for questions to the cluster, or one message that says why there is none. */
export async function connectOrExplain(
  connection: Connection & { readonly signal?: AbortSignal },
): Promise<Rd.Producer> {
  const { brokers, signal } = connection;
  let tokenFault: string | undefined;
  const onNoToken = (reason: string): void => {
    tokenFault = `Cannot log in to Kafka: ${reason}. Check CRACKLE_KAFKA_TOKEN_URL, the client's id and its secret.`;
  };
  const settings = { ...clientSettings(connection, onNoToken), log_level: 6 };
  const details = new Map<RegExp, string>();
  const hear = ({ message }: { message: string }): void => {
    for (const [sign] of CAUSES)
      if (sign.test(message)) details.set(sign, message.slice(message.search(sign)));
  };
  try {
    const create = (): Rd.Producer => new (rdkafka().Producer)(settings).on('event.log', hear);
    // Nothing else would empty the queue of its connection errors.
    return (await connected({ limitMs: PATIENCE_MS, signal }, create)).setPollInterval(1000);
  } catch (cause) {
    if (!isClientError(cause)) throw cause;
    if (isError(cause, 'ERR__STATE')) {
      throw new CrackleError('usage', `Kafka's client refuses its certificates or key: ${messageOf(cause)}`);
    }
    const [sign, explain] = CAUSES.find(([sign]) => details.has(sign)) ?? [];
    const message =
      (sign && explain?.(brokers, details.get(sign) ?? '')) ??
      tokenFault ??
      `Cannot reach a Kafka broker at ${brokers}. Check the address, or start one with \`crackle broker\`.`;
    throw new CrackleError('broker', message, { cause });
  }
}
