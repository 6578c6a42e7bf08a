#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { CrackleError, isAbort } from '../errors.ts';
import { packageFile } from '../package-files.ts';
import { tuneCollector } from './collector.ts';
import { commands } from './commands.ts';
import { handleSignals } from './signals.ts';

/** What a shell reports for Ctrl-C. */
const INTERRUPTED = 130;

tuneCollector();

const { description, version } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
const program = new Command('crackle').description(description).version(version);
for (const command of commands) program.addCommand(command);

handleSignals();
// A reader such as `head` may leave before the results end.
process.stdout.on('error', () => process.exit(process.exitCode));

try {
  await program.parseAsync();
} catch (error) {
  if (isAbort(error)) process.exit(INTERRUPTED);
  // The system's errors name their file and cause. Anything else is a bug, and keeps its stack.
  const expected = error instanceof CrackleError || (error instanceof Error && 'syscall' in error);
  console.error('error:', expected ? error.message : error);
  process.exit(1);
}
