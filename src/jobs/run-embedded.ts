import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Feed } from '../feeds/feeds.ts';
import { runFeeds } from '../feeds/run-feeds.ts';
import { jsonText } from '../json-text.ts';
import { fixedCatalog, type Model } from '../models/catalog.ts';
import { type Reporter, silent } from '../reporter.ts';
import { EmbeddedRunner } from '../runtime/embedded-runner.ts';
import type { Topology } from '../runtime/topology-file.ts';
import { RunFolder, SUMMARY_FILE } from '../storage/run-folder.ts';
import { writeWhole } from '../storage/whole-output.ts';
import { type AssetFindings, Findings, type SensorFindings } from '../views/findings.ts';
import { applyTo } from '../views/log/log.ts';

export interface EmbeddedRun {
  topology: Topology;
  models: readonly Model[];
  feeds: readonly Feed[];
  out: string;
  force?: boolean;
  reporter?: Reporter;
  /** In place of a plain runner of this topology and these models. */
  runner?: EmbeddedRunner;
}

export interface RunSummary {
  readonly formatVersion: 1;
  readonly topology: string;
  readonly models: readonly Pick<Model, 'id' | 'task'>[];
  /** Worst first. */
  readonly assets: readonly AssetFindings[];
  readonly sensors: readonly SensorFindings[];
  /** How often each irregularity in the input was handled. */
  readonly notices: ReadonlyMap<string, number>;
}

/** Runs a topology over recordings in this process, and writes the results to a folder. */
export function runEmbedded({
  topology,
  models,
  feeds,
  out,
  force,
  reporter = silent,
  runner = new EmbeddedRunner(topology, fixedCatalog(models)),
}: EmbeddedRun): Promise<RunSummary> {
  return writeWhole(out, { force, files: RunFolder.fileNames(topology) }, async (draft) => {
    const folder = new RunFolder(draft, topology, models);
    const findings = new Findings();
    try {
      for await (const output of runFeeds(runner, feeds, reporter)) {
        await applyTo(findings, output);
        await folder.write(output);
      }
    } finally {
      await folder.close();
    }
    const summary: RunSummary = {
      formatVersion: 1,
      topology: topology.name,
      models: models.map(({ id, task }) => ({ id, task })),
      assets: findings.assets,
      sensors: findings.sensors,
      notices: runner.notices,
    };
    writeFileSync(join(draft, SUMMARY_FILE), `${jsonText(summary)}\n`);
    return summary;
  });
}
