/** The INPUT arguments of a command as streams into a dataflow: recordings, and events stored earlier. */
import { existsSync, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { type InputOptions, openInputs, type Source } from '../daq/inputs.ts';
import { CrackleError } from '../errors.ts';
import { commandOf } from '../records/commands.ts';
import type { AeEvent, RunEnd } from '../records/generated.ts';
import { originOf, type Stream, type StreamRecord, sensorKey } from '../records/stream.ts';
import type { Reporter } from '../reporter.ts';
import { BASELINES_ENDING, loadRequests } from '../storage/baselines.ts';
import { readRecordFile } from '../storage/record-files.ts';
import { EVENTS_FILE } from '../storage/run-folder.ts';

export interface Feed {
  readonly topic: 'waveforms' | 'events';
  readonly path: string;
  readonly sizeBytes: number;
  /** When a recording started. Stored events do not tell. */
  readonly startUs?: number;
  records(): AsyncIterable<StreamRecord>;
}

export async function openFeeds(
  inputs: readonly string[],
  options: InputOptions,
  reporter: Reporter,
): Promise<Feed[]> {
  const baselines = inputs.filter((input) => input.endsWith(BASELINES_ENDING));
  const recordings = inputs.filter((input) => !eventsFileOf(input) && !baselines.includes(input));
  const stored = new Set(inputs.flatMap((input) => eventsFileOf(input) ?? []));
  return [
    ...baselines.map(baselinesFeed),
    ...[...stored].map(storedFeed),
    ...(await openInputs(recordings, options, reporter)).map(feedOf),
  ];
}

export function feedOf(source: Source): Feed {
  return {
    topic: 'waveforms',
    path: source.path,
    sizeBytes: source.sizeBytes,
    startUs: source.startUs,
    records: () => source.records(),
  };
}

/** An export, or the file in a run's folder. */
function eventsFileOf(input: string): string | undefined {
  if (!existsSync(input)) return undefined;
  const extension = statSync(input).isFile() ? extname(input).toLowerCase() : undefined;
  if (extension === '.jsonl') {
    throw new CrackleError(
      'input',
      `${input} holds no waveforms. Give its run's folder, or an .avro export of events.`,
    );
  }
  if (extension === '.avro') return input;
  return existsSync(join(input, EVENTS_FILE)) ? join(input, EVENTS_FILE) : undefined;
}

function baselinesFeed(path: string): Feed {
  const commands = loadRequests(path, path).map((request) => commandOf(request, 0));
  return {
    topic: 'events',
    path,
    sizeBytes: statSync(path).size,
    async *records() {
      yield* commands;
    },
  };
}

function storedFeed(path: string): Feed {
  return {
    topic: 'events',
    path,
    sizeBytes: statSync(path).size,
    records: () => withRunEnds(readRecordFile(path, 'event')),
  };
}

/** A file keeps data records alone, and operators need the end of each run to flush. */
async function* withRunEnds(events: AsyncIterable<AeEvent>): AsyncGenerator<Stream<AeEvent>> {
  const ends = new Map<string, RunEnd>();
  for await (const event of events) {
    const key = sensorKey(event);
    const end = ends.get(key);
    if (end && end.runId !== event.runId) yield end;
    ends.set(key, { kind: 'end', ...originOf(event) });
    yield event;
  }
  yield* ends.values();
}
