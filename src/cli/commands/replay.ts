import { Command } from 'commander';
import { jsonText } from '../../json-text.ts';
import {
  brokersOption,
  example,
  jsonOption,
  namespaceOption,
  paceOption,
  topologyOption,
} from '../options.ts';
import { terminal } from '../reporter.ts';
import { addSelectionOptions, type SelectionFlags, selectionOf } from '../selection-options.ts';
import { stopSignal } from '../signals.ts';

interface Flags extends SelectionFlags {
  brokers: string;
  namespace: string;
  topology: string;
  model?: string[];
  into?: string;
  detectAgain?: boolean;
  pace?: number;
  json?: boolean;
}

export const replayCommand = addSelectionOptions(
  new Command('replay')
    .description('run history through another model or topology, and compare with what was live')
    .addOption(brokersOption().makeOptionMandatory())
    .addOption(namespaceOption())
    .option('--model <folder|id...>', 'models to try; other tasks keep their live ones')
    .addOption(topologyOption())
    .option('--into <namespace>', 'a new namespace for the results (default: NAMESPACE.replay-N)')
    .option('--detect-again', 'start from the raw waveforms, and not from the events')
    .addOption(paceOption())
    .addOption(jsonOption()),
)
  .addHelpText('after', example('crackle replay --brokers 127.0.0.1:9092 --model models/new --from now-7d'))
  .action(async (flags: Flags) => {
    const { replay } = await import('../../jobs/replay/replay.ts');
    const { loadTopology } = await import('../../runtime/topology-file.ts');
    const { replayText } = await import('../replay-text.ts');
    const result = await replay({
      ...flags,
      topology: await loadTopology(flags.topology),
      models: flags.model,
      selection: selectionOf(flags),
      signal: stopSignal(),
      reporter: terminal,
    });
    console.log(flags.json ? jsonText(result) : replayText(result));
  });
