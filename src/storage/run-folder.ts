/** The folder that an embedded run writes, and that `report` and `train` take as it is. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CrackleError, messageOf } from '../errors.ts';
import type { Model } from '../models/catalog.ts';
import { KINDS } from '../records/kinds.ts';
import type { Kind, StreamRecord } from '../records/stream.ts';
import type { Output } from '../runtime/task.ts';
import type { Dataflow } from '../runtime/topology.ts';
import type { Topology } from '../runtime/topology-file.ts';
import { createRecordFile, type RecordFile } from './record-files.ts';
import { NO_SETUP, type Setup, setupOf } from './setup.ts';

export const EVENTS_FILE = 'events.avro';
export const PROGRESS_FILE = 'events.progress.jsonl';
export const SUMMARY_FILE = 'run.json';
const SETUP_FILE = 'setup.json';

/** These have a file even when no operator of the topology writes them. */
const RESULT_TOPICS = [
  'events',
  'states',
  'transitions',
  'damage',
  'diagnoses',
  'stages',
  'locations',
  'alarms',
];

interface Part {
  readonly file: string;
  readonly topic: string;
  readonly kind: Kind;
}

export class RunFolder {
  readonly #files: readonly (Part & RecordFile)[];

  static fileNames(dataflow: Dataflow): string[] {
    const records = [...RESULT_TOPICS.map(fileOf), ...partsOf(dataflow).map(({ file }) => file)];
    return [SUMMARY_FILE, SETUP_FILE, ...records];
  }

  constructor(path: string, topology: Topology, models: readonly Model[]) {
    mkdirSync(path);
    writeFileSync(join(path, SETUP_FILE), `${JSON.stringify(setupOf(topology), null, 2)}\n`);
    for (const { id, folder } of models) {
      mkdirSync(join(path, modelPath(id)), { recursive: true });
      for (const [name, bytes] of folder.files) writeFileSync(join(path, modelPath(id), name), bytes);
    }
    for (const topic of RESULT_TOPICS) writeFileSync(join(path, fileOf(topic)), '');
    this.#files = partsOf(topology).map((part) => ({
      ...part,
      ...createRecordFile(join(path, part.file), part.kind),
    }));
  }

  async write({ topic, records }: Output): Promise<void> {
    for (const file of this.#files) {
      const own: StreamRecord[] =
        file.topic === topic ? records.filter(({ kind }) => kind === file.kind) : [];
      if (own.length > 0) await file.write(own);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#files.map((file) => file.close()));
  }
}

/** Where the folder keeps a copy of a model that the run used. */
export function modelPath(id: string): string {
  return join('models', id);
}

interface StoredSummary {
  readonly topology: string | null;
  readonly notices: Readonly<Record<string, number>>;
  readonly models: readonly { id: string }[];
  readonly sensors: readonly { asset: string; sensor: string }[];
}

/** A folder of exports has none. */
export function readRunSummary(folder: string): StoredSummary {
  return readJson(join(folder, SUMMARY_FILE), { topology: null, notices: {}, models: [], sensors: [] });
}

export function readSetup(folder: string): Setup {
  return readJson(join(folder, SETUP_FILE), NO_SETUP);
}

function readJson<T>(path: string, fallback: T): T {
  try {
    return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : fallback;
  } catch (cause) {
    throw damaged(path, cause);
  }
}

function partsOf({ topics }: Dataflow): Part[] {
  const results = [...topics].filter(([, kind]) => !KINDS[kind].bulk);
  return [
    ...results.map(([topic, kind]) => ({ file: fileOf(topic), topic, kind })),
    { file: EVENTS_FILE, topic: 'events', kind: 'event' },
    { file: PROGRESS_FILE, topic: 'events', kind: 'progress' },
    { file: 'events.gaps.jsonl', topic: 'events', kind: 'gap' },
  ];
}

export function damaged(where: string, cause: unknown): CrackleError {
  const message = `${where} is damaged: ${messageOf(cause)}. Copy the run's folder again, or repeat the run.`;
  return new CrackleError('input', message, { cause });
}

export function fileOf(topic: string): string {
  return `${topic}.jsonl`;
}
