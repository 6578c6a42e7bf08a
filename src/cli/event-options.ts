/** The arguments and flags of every command that learns from events or scores them. */
import type { Command } from 'commander';
import type { EventOptions } from '../feeds/read-events.ts';
import type { Topology } from '../runtime/topology-file.ts';
import { addInputOptions, type InputFlags, inputOptionsOf } from './input-options.ts';
import { brokersOption, namespaceOption, topologyOption } from './options.ts';
import { terminal } from './reporter.ts';
import { addSelectionOptions, type SelectionFlags, selectionOf } from './selection-options.ts';

export interface EventFlags extends InputFlags, SelectionFlags {
  topology: string;
  brokers?: string;
  namespace: string;
  includeInhibited?: boolean;
}

export function addEventOptions(command: Command): Command {
  command
    .argument('[input...]', 'recordings, run folders or exported events; with --brokers, none is needed')
    .optionsGroup('Which events:')
    .addOption(topologyOption())
    .addOption(brokersOption())
    .addOption(namespaceOption());
  return addInputOptions(addSelectionOptions(command)).option(
    '--include-inhibited',
    'keep the events from while their asset was inhibited',
  );
}

export async function eventOptionsOf(flags: EventFlags): Promise<EventOptions & { topology: Topology }> {
  const { loadTopology } = await import('../runtime/topology-file.ts');
  const { brokers, namespace, includeInhibited } = flags;
  return {
    ...inputOptionsOf(flags),
    topology: await loadTopology(flags.topology),
    kafka: brokers === undefined ? undefined : { brokers, namespace },
    selection: selectionOf(flags),
    includeInhibited,
    reporter: terminal,
  };
}
