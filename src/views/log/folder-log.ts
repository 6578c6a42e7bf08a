/** The folder of a run, or of exports, as a log. */
import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { CrackleError } from '../../errors.ts';
import { avroType } from '../../records/avro-types.ts';
import type { AnyRecord } from '../../records/generated.ts';
import { kindOfTopic } from '../../records/kinds.ts';
import type { Kind } from '../../records/stream.ts';
import { readRecordFile } from '../../storage/record-files.ts';
import { damaged, EVENTS_FILE, fileOf, PROGRESS_FILE, readRunSummary } from '../../storage/run-folder.ts';
import type { Batch, Log } from './log.ts';

const BATCH_RECORDS = 256;

export class FolderLog implements Log {
  readonly #folder: string;

  /** Refuses a folder that lacks the topic. */
  static holding(folder: string, topic: string): FolderLog {
    const stats = statSync(folder, { throwIfNoEntry: false });
    const files = stats?.isDirectory() ? readdirSync(folder) : [];
    const topics = files.flatMap(topicOfFile).sort();
    if (topics.includes(topic)) return new FolderLog(folder);
    if (files.includes(EVENTS_FILE))
      throw new CrackleError(
        'input',
        `The run in ${folder} has no topic "${topic}". It has ${topics.join(', ')}.`,
      );
    let problem = `${folder} is not the folder of a run, as it has no ${EVENTS_FILE}`;
    if (!stats?.isDirectory()) problem = stats ? `${folder} is not a folder` : `There is no ${folder}`;
    throw new CrackleError('input', `${problem}. Give the folder that "crackle run" wrote.`);
  }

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
    // The folder keeps no ends, and a sensor that heard nothing would go unmentioned without one.
    for (const { asset, sensor } of readRunSummary(this.#folder).sensors)
      yield { kind: 'end', asset, sensor, runId: '', timeUs: 0 };
  }
}

/** The other files named events hold its markers, or its records without their waveforms. */
function topicOfFile(file: string): string[] {
  if (file === EVENTS_FILE) return ['events'];
  const topic = basename(file, '.jsonl');
  return file === fileOf(topic) && !file.startsWith('events.') ? [topic] : [];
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
