import type { Command } from 'commander';
import { expect, it } from 'vitest';
import { commands } from '../../src/cli/commands.ts';

function withSubcommands(command: Command, parent = 'crackle'): [string, Command][] {
  const name = `${parent} ${command.name()}`;
  return [[name, command], ...command.commands.flatMap((one) => withSubcommands(one, name))];
}

it.each(commands.flatMap((command) => withSubcommands(command)))(
  'the help of %s has an example of it',
  (name, command) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help.split('\nExample:\n')[1]).toContain(name);
  },
);
