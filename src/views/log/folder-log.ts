/** The folder of a run, or of exports, as a log. */
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { avroType } from '../../records/avro-types.ts';
import type { AnyRecord } from '../../records/generated.ts';
import { kindOfTopic } from '../../records/kinds.ts';
import type { Kind } from '../../records/stream.ts';
import { readRecordFile } from '../../storage/record-files.ts';
import { damaged, EVENTS_FILE, fileOf, PROGRESS_FILE } from '../../storage/run-folder.ts';
import type { Batch, Log } from './log.ts';

const BATCH_RECORDS = 256;

export class FolderLog implements Log {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** One topic after another. One that has no file is empty. */
  async *read(topics: readonly string[]): AsyncGenerator<Batch> {
    for (const topic of topics) {
      let records: AnyRecord[] = [];
      for await (const record of this.#recordsOf(topic)) {
        if (records.push(record) < BATCH_RECORDS) continue;
        yield { topic, records };
        records = [];
      }
      if (records.length > 0) yield { topic, records };
    }
  }

  async *#recordsOf(topic: string): AsyncGenerator<AnyRecord> {
    if (topic !== 'events') return yield* linesOf(join(this.#folder, fileOf(topic)), kindOfTopic(topic));
    yield* readRecordFile(join(this.#folder, EVENTS_FILE), 'event');
    yield* linesOf(join(this.#folder, PROGRESS_FILE), 'progress');
  }
}

/** A topic with a name of the user's own may hold any kind. */
async function* linesOf(path: string, kind: Kind | undefined): AsyncGenerator<AnyRecord> {
  if (!existsSync(path)) return;
  let number = 0;
  for await (const line of createInterface({ input: createReadStream(path), crlfDelay: Infinity })) {
    number++;
    if (line.trim() === '') continue;
    try {
      yield recordOf(JSON.parse(line.trim()), kind);
    } catch (cause) {
      throw damaged(`${path}, line ${number},`, cause);
    }
  }
}

/** A field that an earlier release did not write gets its default, as it would from Avro. */
function recordOf(fields: AnyRecord & Record<string, unknown>, kind = fields.kind): AnyRecord {
  if (fields.kind !== kind || !Number.isFinite(fields.timeUs)) throw new Error(`it is no ${kind} record`);
  for (const field of avroType(kind).fields) {
    if (!(field.name in fields)) fields[field.name] = field.defaultValue();
  }
  return fields;
}
