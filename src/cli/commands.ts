import type { Command } from 'commander';
import { alarmsCommand } from './commands/alarms.ts';
import { backupCommand } from './commands/backup.ts';
import { brokerCommand } from './commands/broker.ts';
import { demoCommand } from './commands/demo.ts';
import { evaluateCommand } from './commands/evaluate.ts';
import { exportCommand } from './commands/export.ts';
import { gatewayCommand } from './commands/gateway.ts';
import { inspectCommand } from './commands/inspect.ts';
import { modelCommand } from './commands/model.ts';
import { publishCommand } from './commands/publish.ts';
import { replayCommand } from './commands/replay.ts';
import { reportCommand } from './commands/report.ts';
import { restoreCommand } from './commands/restore.ts';
import { runCommand } from './commands/run.ts';
import { simulateCommand } from './commands/simulate.ts';
import { trainCommand } from './commands/train.ts';

/** In the order of the help. A command loads its job only when it runs, so that the help starts quickly. */
export const commands: readonly Command[] = [
  demoCommand,
  inspectCommand,
  simulateCommand,
  trainCommand,
  evaluateCommand,
  runCommand,
  reportCommand,
  brokerCommand,
  publishCommand,
  exportCommand,
  modelCommand,
  replayCommand,
  gatewayCommand,
  alarmsCommand,
  backupCommand,
  restoreCommand,
];
