import { type LocalBrokerOptions, startLocalBroker } from '../runtime/kafka/local-broker.ts';

export { kafkaJars } from '../runtime/kafka/broker-jars.ts';

/** Runs a local Apache Kafka until the signal aborts. */
export async function runBroker(
  options: LocalBrokerOptions & { signal: AbortSignal; onReady(address: string): void },
): Promise<void> {
  try {
    const broker = await startLocalBroker(options);
    options.reporter.info(`Topics are kept in ${broker.folder}. Ctrl-C stops the broker.`);
    options.onReady(broker.address);
    await broker.ended;
  } catch (error) {
    if (!options.signal.aborted) throw error;
  }
}
