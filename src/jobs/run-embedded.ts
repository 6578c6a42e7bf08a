import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jsonText } from '../json-text.ts';
import { fixedCatalog, type Model } from '../models/catalog.ts';
import type { Reporter } from '../reporter.ts';
import { EmbeddedRunner } from '../runtime/embedded-runner.ts';
import type { Topology } from '../runtime/topology-file.ts';
import type { Feed } from './feeds.ts';
import type { SensorFindings } from './findings.ts';
import { runFeeds } from './run-feeds.ts';
import { RunFolder, SUMMARY_FILE } from './run-folder.ts';
import { paysOnTwoThreads, runOnTwoThreads } from './run-on-two-threads.ts';
import { writeWhole } from './whole-output.ts';

export interface Work {
  readonly topology: Topology;
  readonly models: readonly Model[];
  readonly feeds: readonly Feed[];
  readonly reporter: Reporter;
}

export interface EmbeddedRun extends Work {
  readonly out: string;
  readonly force?: boolean;
  /** In place of a plain runner of this topology and these models. */
  readonly runner?: EmbeddedRunner;
}

export interface Outcome {
  readonly sensors: readonly SensorFindings[];
  /** How often each irregularity in the input was handled. */
  readonly notices: ReadonlyMap<string, number>;
}

export interface RunSummary extends Outcome {
  readonly formatVersion: 1;
  readonly topology: string;
  readonly models: readonly Pick<Model, 'id' | 'task'>[];
}

/** Runs a topology over recordings in this process, and writes the results to a folder. */
export function runEmbedded(run: EmbeddedRun): Promise<RunSummary> {
  const { topology, models, out, force, runner } = run;
  const fill = !runner && paysOnTwoThreads(run) ? runOnTwoThreads : runOnOneThread;
  return writeWhole(out, { force, files: RunFolder.fileNames(topology) }, async (draft) => {
    const summary: RunSummary = {
      formatVersion: 1,
      topology: topology.name,
      models: models.map(({ id, task }) => ({ id, task })),
      ...(await fill(draft, run)),
    };
    writeFileSync(join(draft, SUMMARY_FILE), `${jsonText(summary)}\n`);
    return summary;
  });
}

async function runOnOneThread(draft: string, run: EmbeddedRun): Promise<Outcome> {
  const {
    topology,
    models,
    feeds,
    reporter,
    runner = new EmbeddedRunner(topology, fixedCatalog(models)),
  } = run;
  const folder = new RunFolder(draft, topology, models);
  try {
    for await (const output of runFeeds(runner, feeds, reporter)) await folder.write(output);
  } finally {
    await folder.close();
  }
  return { sensors: folder.findings.sensors, notices: runner.notices };
}
