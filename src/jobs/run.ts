import type { InputOptions } from '../daq/inputs.ts';
import { CrackleError } from '../errors.ts';
import { openFeeds } from '../feeds/feeds.ts';
import { runFeeds } from '../feeds/run-feeds.ts';
import { fixedCatalog, type Model } from '../models/catalog.ts';
import { openModel } from '../models/open-model.ts';
import { KINDS } from '../records/kinds.ts';
import { type DataRecord, isData } from '../records/stream.ts';
import { type Reporter, warningsOnly } from '../reporter.ts';
import { EmbeddedRunner } from '../runtime/embedded-runner.ts';
import { loadTopology } from '../runtime/topology-file.ts';
import { readModelFolder } from '../storage/model-files.ts';

export interface RunOptions extends InputOptions {
  /** A shipped topology's name, or the path of a YAML file. */
  topology?: string;
  /** At most one per task. */
  models?: readonly Model[];
  reporter?: Reporter;
}

export interface Result {
  readonly topic: string;
  readonly record: DataRecord;
}

/** Opens the folder that `crackle train` wrote. */
export async function loadModel(path: string): Promise<Model> {
  return openModel(readModelFolder(path));
}

/** Runs a topology over recordings in this process, and yields its events and all that follows from them. */
export async function* run(inputs: readonly string[], options: RunOptions = {}): AsyncGenerator<Result> {
  const { models = [], reporter = warningsOnly } = options;
  if (new Set(models.map(({ task }) => task)).size < models.length) {
    throw new CrackleError('model', 'Two of the models are for the same task. Give one model per task.');
  }
  const runner = new EmbeddedRunner(await loadTopology(options.topology), fixedCatalog(models));
  for await (const { topic, records } of runFeeds(
    runner,
    await openFeeds(inputs, options, reporter),
    reporter,
  )) {
    for (const record of records) {
      if (isData<DataRecord>(record) && !KINDS[record.kind].bulk) yield { topic, record };
    }
  }
}
