import { userInfo } from 'node:os';
import { Command, Option } from 'commander';
import { CrackleError } from '../../errors.ts';
import { jsonText } from '../../json-text.ts';
import type { CommandRequest } from '../../records/commands.ts';
import type { CommandAction } from '../../records/generated.ts';
import type { AlarmBoard } from '../../views/current/alarm-board.ts';
import {
  brokersOption,
  durationSeconds,
  example,
  forceOption,
  jsonOption,
  namespaceOption,
  topologyOption,
} from '../options.ts';
import { terminal } from '../reporter.ts';
import { assetOption } from '../selection-options.ts';

interface ReadFlags {
  brokers?: string;
  namespace: string;
  run?: string;
  asset?: string[];
  json?: boolean;
}

interface WriteFlags {
  brokers: string;
  namespace: string;
  by?: string;
  comment?: string;
  for?: number;
  sensor?: string;
}

const durationOption = (): Option =>
  new Option('--for <duration>', 'such as 30m, 8h or 2d').argParser(durationSeconds).makeOptionMandatory();

const EXAMPLES = {
  list: '--all',
  rules: '--asset blade-7',
  save: '--out site.baselines.json',
  load: 'site.baselines.json',
  acknowledge: 'blade-7 drift',
  shelve: 'blade-7 drift --for 2h',
  unshelve: 'blade-7 drift',
  inhibit: 'blade-7 --for 8h --comment rain',
  release: 'blade-7',
  reset: 'blade-7 drift --sensor 2',
  retire: 'novel-share --topology site-topology.yaml',
};

type Name = keyof typeof EXAMPLES;

const exampleOf = (name: Name): string => `crackle alarms ${name} ${EXAMPLES[name]} --brokers 127.0.0.1:9092`;

const subcommand = (name: Name, description: string): Command =>
  new Command(name).description(description).addHelpText('after', example(exampleOf(name)));

const reader = (name: Name, description: string): Command =>
  subcommand(name, description)
    .addOption(brokersOption())
    .addOption(namespaceOption())
    .addOption(
      new Option('--run <folder>', "an embedded run's results, in place of Kafka").conflicts('brokers'),
    )
    .addOption(assetOption());

const writer = (name: Name, description: string): Command =>
  subcommand(name, description)
    .addOption(brokersOption().makeOptionMandatory())
    .addOption(namespaceOption())
    .option('--by <name>', 'who you are, for the record (default: your login)');

/** A command whose arguments are an asset and perhaps a rule. */
const action = (name: CommandAction & Name, names: string, description: string): Command =>
  writer(name, description)
    .arguments(names)
    .option('--comment <text>', 'why, for the record')
    .action(async function () {
      const flags = this.opts<WriteFlags>();
      const [asset, rule] = this.args;
      const { comment, sensor } = flags;
      await send(
        [{ action: name, asset, rule, sensor, seconds: flags.for, comment, by: whoIs(flags), via: 'cli' }],
        flags,
      );
      console.log(`Sent: ${name} ${this.args.join(' ')}.`);
    });

const list = reader('list', 'show the alarms that need attention, and what is inhibited')
  .option('--all', 'also those that are back to normal')
  .addOption(jsonOption())
  .action(async (flags: ReadFlags & { all?: boolean }) => {
    const { alarmsText } = await import('../alarms-text.ts');
    const board = await readBoard(flags);
    const alarms = board.alarms.filter(({ state }) => flags.all || state !== 'normal');
    console.log(
      flags.json ? jsonText({ alarms, inhibits: board.inhibits }) : alarmsText({ ...board, alarms }),
    );
  });

const rules = reader('rules', "show each rule's status and baseline on each sensor")
  .addOption(jsonOption())
  .action(async (flags: ReadFlags) => {
    const { rulesText } = await import('../alarms-text.ts');
    const { conditions } = await readBoard(flags);
    console.log(flags.json ? jsonText(conditions) : rulesText(conditions));
  });

const save = reader('save', 'write the learned baselines to a file')
  .requiredOption('--out <file>', 'a name that ends in .baselines.json')
  .addOption(forceOption())
  .action(async (flags: ReadFlags & { out: string; force?: boolean }) => {
    const { saveBaselines } = await import('../../storage/baselines.ts');
    const count = await saveBaselines((await readBoard(flags)).conditions, flags.out, flags.force);
    console.log(`Wrote ${count} baselines to ${flags.out}.`);
  });

const load = writer('load', 'give rules the baselines in a saved file, and clear what they have tripped')
  .argument('<file>', 'what "crackle alarms save" wrote')
  .action(async (file: string, flags: WriteFlags) => {
    const { loadRequests } = await import('../../storage/baselines.ts');
    const requests = loadRequests(file, whoIs(flags));
    await send(requests, flags);
    console.log(`Sent ${requests.length} baselines.`);
  });

const retire = writer('retire', 'clear the alarms and the status of a rule that has left the topology')
  .argument('<rule>', 'its name, on all assets')
  .addOption(topologyOption())
  .action(async (rule: string, flags: WriteFlags & { topology: string }) => {
    const { retireRule } = await import('../../jobs/alarm-commands.ts');
    const { loadTopology } = await import('../../runtime/topology-file.ts');
    const topology = await loadTopology(flags.topology);
    console.log(
      `Retired ${rule} on ${await retireRule(rule, { ...flags, topology, by: whoIs(flags) })} sensors.`,
    );
  });

export const alarmsCommand = new Command('alarms')
  .description('list, acknowledge and shelve alarms; inhibit an asset; manage baselines')
  .addCommand(list, { isDefault: true })
  .addCommand(action('acknowledge', '<asset> <rule>', 'say that you have seen an alarm').alias('ack'))
  .addCommand(action('shelve', '<asset> <rule>', 'silence an alarm for a time').addOption(durationOption()))
  .addCommand(action('unshelve', '<asset> <rule>', 'end a shelf early'))
  .addCommand(
    action('inhibit', '<asset>', "keep an asset's events from its rules for a time").addOption(
      durationOption(),
    ),
  )
  .addCommand(action('release', '<asset>', 'end an inhibit early'))
  .addCommand(rules)
  .addCommand(
    action(
      'reset',
      '<asset> [rule]',
      'make rules forget their baselines and what they have tripped, and learn anew',
    ).option('--sensor <name>', 'only on this sensor'),
  )
  .addCommand(retire)
  .addCommand(save)
  .addCommand(load)
  .addHelpText('after', example(exampleOf('list'), exampleOf('acknowledge'), exampleOf('inhibit')));

async function readBoard({ brokers, run, asset: assets, ...flags }: ReadFlags): Promise<AlarmBoard> {
  const { readAlarmBoard, readRunBoard } = await import('../../jobs/read-alarms.ts');
  const board = brokers ? await readAlarmBoard({ ...flags, brokers }) : run && (await readRunBoard(run));
  if (!board) throw new CrackleError('usage', "Give --brokers, or --run and an embedded run's folder.");
  const chosen = <One extends { asset: string }>(all: One[]): One[] =>
    all.filter(({ asset }) => assets?.includes(asset) ?? true);
  return {
    alarms: chosen(board.alarms),
    conditions: chosen(board.conditions),
    inhibits: chosen(board.inhibits),
  };
}

async function send(requests: readonly CommandRequest[], flags: WriteFlags): Promise<void> {
  const { sendCommands } = await import('../../jobs/alarm-commands.ts');
  await sendCommands({ ...flags, reporter: terminal }, requests);
}

function whoIs({ by }: WriteFlags): string {
  return by ?? userInfo().username;
}
