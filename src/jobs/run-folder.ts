/** The folder that an embedded run writes, and that `report` and `train` take as it is. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Kind, StreamRecord } from '../records/stream.ts';
import { createRecordFile, type RecordFile } from '../runtime/record-files.ts';
import type { Output } from '../runtime/task.ts';
import { type Dataflow, INTERMEDIATE_KINDS } from '../runtime/topology.ts';

export const EVENTS_FILE = 'events.avro';
export const SUMMARY_FILE = 'run.json';

/** These have a file even when no operator of the topology writes them. */
const RESULT_TOPICS = ['events', 'states', 'transitions', 'diagnoses', 'locations', 'alarms'];

interface Part {
  readonly file: string;
  readonly topic: string;
  readonly kind: Kind;
}

export class RunFolder {
  readonly #files: readonly (Part & RecordFile)[];

  static fileNames(dataflow: Dataflow): string[] {
    return [SUMMARY_FILE, ...RESULT_TOPICS.map(fileOf), ...partsOf(dataflow).map(({ file }) => file)];
  }

  constructor(path: string, dataflow: Dataflow) {
    mkdirSync(path);
    for (const topic of RESULT_TOPICS) writeFileSync(join(path, fileOf(topic)), '');
    this.#files = partsOf(dataflow).map((part) => ({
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

function partsOf({ topics }: Dataflow): Part[] {
  const results = [...topics].filter(([, kind]) => !INTERMEDIATE_KINDS.includes(kind));
  return [
    ...results.map(([topic, kind]) => ({ file: fileOf(topic), topic, kind })),
    { file: EVENTS_FILE, topic: 'events', kind: 'event' },
    { file: 'events.progress.jsonl', topic: 'events', kind: 'progress' },
    { file: 'events.gaps.jsonl', topic: 'events', kind: 'gap' },
  ];
}

function fileOf(topic: string): string {
  return `${topic}.jsonl`;
}
