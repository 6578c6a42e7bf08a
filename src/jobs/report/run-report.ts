/** Reads a run's folder, once and in bounded memory, into what its report shows. */
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CrackleError, messageOf } from '../../errors.ts';
import type { Kind, StreamRecord } from '../../records/stream.ts';
import type { Reporter } from '../../reporter.ts';
import { readModelFolder } from '../../storage/model-files.ts';
import { readRecordFile } from '../../storage/record-files.ts';
import { EVENTS_FILE, modelPath, PROGRESS_FILE, SETUP_FILE, SUMMARY_FILE } from '../../storage/run-folder.ts';
import { NO_SETUP } from '../../storage/setup.ts';
import { Figures, unarmedOf } from '../../web/history/figures.ts';
import { type Budget, History } from '../../web/history/history.ts';
import { ModelShelf, modelView } from '../../web/model-shelf.ts';
import type { EventDetail, Report, RunReport, SensorName } from '../../web/views.ts';

/** Keeps a report under about 15 MB, which mail still carries. */
const BUDGET: Budget = { hits: 40_000, traces: 2000, latestShare: 0 };

const AFTER_EVENTS: Record<string, Kind> = {
  [PROGRESS_FILE]: 'progress',
  'states.jsonl': 'state',
  'transitions.jsonl': 'transition',
  'diagnoses.jsonl': 'diagnosis',
  'damage.jsonl': 'damage',
  'locations.jsonl': 'location',
  'conditions.jsonl': 'condition',
};

interface StoredSummary extends Pick<RunReport, 'topology' | 'notices'> {
  readonly models: readonly { id: string }[];
  readonly sensors: readonly (SensorName & { events: number })[];
}

/** A folder of exports, which lacks the run's summary, setup and models, gives a report too. */
export async function reportOfRun(folder: string, reporter: Reporter): Promise<Omit<Report, 'title'>> {
  const noSummary: StoredSummary = { topology: null, notices: {}, models: [], sensors: [] };
  const summary = readJson(join(folder, SUMMARY_FILE), noSummary);
  const folders = summary.models.map(({ id }) => readModelFolder(join(folder, modelPath(id))));

  const history = await readHistory(folder, summary, reporter);
  const models = new ModelShelf((id) => folders.find((model) => model.id === id));
  const figures = new Figures(history, models, readJson(join(folder, SETUP_FILE), NO_SETUP));
  const events: (EventDetail | null)[] = [];
  for (const name of history.sensors) {
    for (const { eventId } of history.of(name).traces.overall())
      events.push(await figures.event(name, eventId));
  }
  const run: RunReport = {
    topology: summary.topology,
    notices: summary.notices,
    sensors: history.sensors.map((name) => figures.sensor(name, 'all')),
    damage: [...history.damage].map(([asset, index]) => ({ asset, index })),
    maps: [...history.sources.keys()].flatMap((asset) => figures.map(asset) ?? []),
    events: events.filter((event) => event !== null),
    alarms: history.alarms,
    alarmsRaised: history.alarmsRaised,
    unarmed: history.sensors.flatMap((name) => unarmedOf(history.of(name).rules.values())),
  };
  return { run, models: folders.map(modelView) };
}

async function readHistory(folder: string, { sensors }: StoredSummary, reporter: Reporter): Promise<History> {
  const history = new History(BUDGET);
  for (const sensor of sensors) history.of(sensor);
  const bar = reporter.progress(
    'Reading',
    sensors.reduce((sum, { events }) => sum + events, 0),
  );
  try {
    // Alarms come first, so that the events that they name are kept.
    await addLines(history, join(folder, 'alarms.jsonl'), 'alarm');
    let done = 0;
    for await (const event of readRecordFile(join(folder, EVENTS_FILE), 'event')) {
      history.add(event);
      if (++done % 1000 === 0) bar.update(done);
    }
    for (const [file, kind] of Object.entries(AFTER_EVENTS)) {
      bar.update(done, file);
      await addLines(history, join(folder, file), kind);
    }
  } finally {
    bar.stop();
  }
  history.trim();
  return history;
}

async function addLines(history: History, path: string, kind: Kind): Promise<void> {
  if (!existsSync(path)) return;
  let number = 0;
  for await (const line of createInterface({ input: createReadStream(path), crlfDelay: Infinity })) {
    number++;
    if (line.trim() === '') continue;
    try {
      const record: StreamRecord = JSON.parse(line.trim());
      if (record.kind !== kind || !Number.isFinite(record.timeUs)) throw new Error(`it is no ${kind} record`);
      history.add(record);
    } catch (cause) {
      throw damaged(`${path}, line ${number},`, cause);
    }
  }
}

function readJson<T>(path: string, fallback: T): T {
  try {
    return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : fallback;
  } catch (cause) {
    throw damaged(path, cause);
  }
}

function damaged(where: string, cause: unknown): CrackleError {
  const message = `${where} is damaged: ${messageOf(cause)}. Copy the run's folder again, or repeat the run.`;
  return new CrackleError('input', message, { cause });
}
