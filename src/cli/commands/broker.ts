import { Command } from 'commander';
import { example, portNumber } from '../options.ts';
import { terminal } from '../reporter.ts';
import { stopSignal } from '../signals.ts';

export const brokerCommand = new Command('broker')
  .description('run Apache Kafka on this machine, until stopped (needs Java 25 and Maven)')
  .option('--port <n>', 'port on 127.0.0.1; 0 picks a free one', portNumber, 9092)
  .option('--data <folder>', 'where topics are kept (default: ~/.local/share/crackle/broker-PORT)')
  .option('--fetch-only', 'only fetch the jars, so that the first start needs no network')
  .addHelpText('after', example('crackle broker --port 9092 --data ./kafka'))
  .action(async (flags: { port: number; data?: string; fetchOnly?: boolean }) => {
    const signal = stopSignal();
    const { kafkaJars, runBroker } = await import('../../jobs/broker.ts');
    if (flags.fetchOnly) return console.log(await kafkaJars(terminal, signal));
    await runBroker({
      ...flags,
      signal,
      reporter: terminal,
      onReady: (address) => console.log(`Apache Kafka is ready on ${address}`),
    });
  });
