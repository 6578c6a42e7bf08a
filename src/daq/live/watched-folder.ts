/** A folder that a DAQ fills with files, as one recording that never ends. */
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../errors.ts';
import type { Waveform } from '../../records/generated.ts';
import type { Stream } from '../../records/stream.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { type InputOptions, openInputs, type Source } from '../inputs.ts';
import { inRun, type Position, place, type Survey, survey } from './file-sequence.ts';
import { type FileStamp, type FinishedFile, FolderWatch } from './folder-watch.ts';

const LOOK_INTERVAL_MS = 250;
const DELIVERY_BYTES = 8 * 1024 * 1024;
const POSITION = 'position';
const FILE = 'file ';

export interface WatchOptions extends InputOptions {
  readonly folder: string;
  /** How long the newest file must stay unchanged. */
  readonly settleS: number;
  readonly signal: AbortSignal;
  readonly reporter: Reporter;
}

/** Records, and the notes that must be stored with them for a restart to go on from there. Null removes a note. */
export interface Delivery {
  readonly records: Stream<Waveform>[];
  readonly notes: ReadonlyMap<string, unknown>;
}

type SentFile = FileStamp & Pick<Survey, 'head' | 'samples'>;

/** Delivers each finished file once, given the notes of all earlier deliveries. */
export async function* watchFolder(
  options: WatchOptions,
  notes: ReadonlyMap<string, unknown>,
): AsyncGenerator<Delivery> {
  const { folder, settleS, signal, reporter } = options;
  const sent = new Map(
    [...notes].flatMap(([key, note]) =>
      key.startsWith(FILE) ? [[key.slice(FILE.length), note as SentFile]] : [],
    ),
  );
  const watch = new FolderWatch(folder, settleS * 1000, sent);
  let position = notes.get(POSITION) as Position | undefined;

  for (; ; await sleep(LOOK_INTERVAL_MS, undefined, { signal })) {
    const { finished, gone } = await watch.look();
    for (const name of gone) sent.delete(name);
    if (gone.length > 0) yield { records: [], notes: new Map(gone.map((name) => [FILE + name, null])) };

    for (const file of finished) {
      const { name, sizeBytes, modifiedMs } = file;
      const { source, found, complaints } = await readThrough(file, options);
      if (complaints.length > 0 && !file.isSettled) break;
      for (const complaint of complaints) reporter.warn(complaint);
      watch.markHandled(file);
      if (!source || !found) continue;

      // A side file, such as a .pridb, opens the recording that it belongs to.
      const recording = relative(folder, source.path);
      const before = sent.get(recording);
      if (before?.head !== found.head || position?.file.name === recording) {
        position = place(position, recording, found, modifiedMs);
        yield* deliveries(source, position, signal);
      } else if (found.samples > before.samples) {
        reporter.warn(
          `${source.path} grew after later files were sent, too late for its end. Raise --settle.`,
        );
      }
      const note = { sizeBytes, modifiedMs, head: found.head, samples: found.samples };
      sent.set(name, note);
      yield { records: [], notes: new Map([[FILE + name, note]]) };
    }
  }
}

/** Reads a file before anything of it is sent. A complaint may mean that it is not whole yet. */
async function readThrough(
  { name }: FinishedFile,
  options: WatchOptions,
): Promise<{ source?: Source; found?: Survey; complaints: string[] }> {
  const complaints: string[] = [];
  try {
    const listener = { ...silent, warn: (message: string) => complaints.push(message) };
    const [source] = await openInputs(
      [join(options.folder, name)],
      { ...options, partByPart: true },
      listener,
    );
    return { source, found: await survey(source), complaints };
  } catch (error) {
    return { complaints: [`not sent: ${messageOf(error)}`] };
  }
}

async function* deliveries(
  source: Source,
  position: Position,
  signal: AbortSignal,
): AsyncGenerator<Delivery> {
  const notes = new Map([[POSITION, position]]);
  let records: Stream<Waveform>[] = [];
  let bytes = 0;
  for await (const record of source.records()) {
    records.push(...inRun(position, record));
    if (record.kind === 'waveform') bytes += record.signal.samples.length;
    if (bytes < DELIVERY_BYTES) continue;
    yield { records, notes };
    signal.throwIfAborted();
    records = [];
    bytes = 0;
  }
  yield { records, notes };
}
