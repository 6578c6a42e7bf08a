import { once } from 'node:events';
import { Command, Option } from 'commander';
import { parseAddress } from '../../address.ts';
import { CrackleError } from '../../errors.ts';
import type { Feed } from '../../feeds/feeds.ts';
import { jsonText } from '../../json-text.ts';
import type { Model } from '../../models/catalog.ts';
import type { EmbeddedRunner } from '../../runtime/embedded-runner.ts';
import type { Topology } from '../../runtime/topology-file.ts';
import { addInputOptions, type InputFlags, inputOptionsOf } from '../input-options.ts';
import {
  brokersOption,
  example,
  forceOption,
  jsonOption,
  namespaceOption,
  partitionsOption,
  topologyOption,
} from '../options.ts';
import { terminal } from '../reporter.ts';
import { describeRun } from '../run-summary.ts';
import { stopSignal } from '../signals.ts';

interface Flags extends InputFlags {
  topology: string;
  model?: string[];
  input?: string[];
  out?: string;
  force?: boolean;
  json?: boolean;
  dashboard?: string;
  brokers?: string;
  namespace: string;
  stage?: string[];
  partitions?: number;
  metrics?: string;
}

const live = (option: Option): Option => option.conflicts(['input', 'out']).helpGroup('On Kafka:');

export const runCommand = addInputOptions(
  new Command('run')
    .description('run a topology over recordings, or live on Kafka')
    .addOption(topologyOption())
    .option('--model <folder...>', 'a states model, and a classifier for each task')
    .option('--input <input...>', 'recordings, folders of them, or the folder of an earlier run')
    .option('--out <folder>', 'where the results go')
    .addOption(forceOption())
    .addOption(jsonOption())
    .addOption(
      new Option('--dashboard [port]', 'serve the dashboard on this machine, and stay up until stopped')
        .preset('0')
        .conflicts('brokers'),
    )
    .addOption(live(brokersOption()))
    .addOption(live(namespaceOption()))
    .addOption(live(new Option('--stage <name...>', 'run only these stages of the topology')))
    .addOption(live(partitionsOption()))
    .addOption(
      live(
        new Option(
          '--metrics <[host:]port>',
          'serve /metrics here (default: 127.0.0.1:9464 or the next free port)',
        ),
      ),
    ),
)
  .addHelpText(
    'after',
    example(
      'crackle run --model models/cfrp --input recordings/ --out results/',
      'crackle run --model models/cfrp --brokers 127.0.0.1:9092',
    ),
  )
  .action(async (flags: Flags) => {
    const { input, out, brokers } = flags;
    if (brokers !== undefined) return runLive({ ...flags, brokers });
    if (input && out) return runOverFiles({ ...flags, input, out });
    throw new CrackleError(
      'usage',
      'Give --input and --out to run over recordings, or --brokers to run live.',
    );
  });

async function load(
  flags: Flags,
  feeds?: readonly Feed[],
): Promise<{ topology: Topology; models: readonly Model[] }> {
  const { loadTopology } = await import('../../runtime/topology-file.ts');
  const { loadModels } = await import('../../storage/load-models.ts');
  const { checkSegmented } = await import('../../feeds/check-segmented.ts');
  const topology = await loadTopology(flags.topology);
  const models = await loadModels(flags.model ?? []);
  checkSegmented(models, topology, feeds);
  return { topology, models };
}

async function runOverFiles(flags: Flags & { input: string[]; out: string }): Promise<void> {
  const { input, out, force } = flags;
  const { openFeeds } = await import('../../feeds/feeds.ts');
  const { runEmbedded } = await import('../../jobs/run-embedded.ts');
  const feeds = await openFeeds(input, inputOptionsOf(flags), terminal);
  const loaded = await load(flags, feeds);
  const run = async (runner?: EmbeddedRunner): Promise<void> => {
    const summary = await runEmbedded({ ...loaded, runner, feeds, out, force, reporter: terminal });
    console.log(flags.json ? jsonText(summary) : describeRun(summary));
  };
  if (flags.dashboard === undefined) return run();

  const { ServedRunner } = await import('../../gateway/served-runner.ts');
  const runner = new ServedRunner(out, loaded.topology, loaded.models);
  const dashboard = await runner.serve(parseAddress(flags.dashboard, '--dashboard'), terminal);
  try {
    await run(runner);
    terminal.info(`The dashboard stays up at ${dashboard.url}. Stop it with Ctrl-C.`);
    await once(stopSignal(), 'abort');
  } finally {
    await dashboard.close();
  }
}

async function runLive(flags: Flags & { brokers: string }): Promise<void> {
  const signal = stopSignal();
  const { runKafka } = await import('../../jobs/run-kafka.ts');
  await runKafka({ ...flags, ...(await load(flags)), stages: flags.stage, signal, reporter: terminal });
}
