/** What a classifier learns from or is scored on: the events or segments of the inputs, with their labels. */
import { CrackleError } from '../../errors.ts';
import { fixedCatalog } from '../../models/catalog.ts';
import type { Labelled } from '../../models/classifier/examples.ts';
import type { Segmentation } from '../../models/classifier/segmentation.ts';
import { type Slider, slide } from '../../operators/sliding-window.ts';
import type { AeEvent, Waveform } from '../../records/generated.ts';
import { isSelected } from '../../records/selection.ts';
import { sensorKey } from '../../records/stream.ts';
import { silent } from '../../reporter.ts';
import { EmbeddedRunner } from '../../runtime/embedded-runner.ts';
import { upTo } from '../../runtime/topology.ts';
import { loadTopology } from '../../runtime/topology-file.ts';
import { type Feed, openFeeds } from '../feeds.ts';
import { type EventOptions, eventsIn } from '../read-events.ts';
import { runFeeds } from '../run-feeds.ts';
import { classFolders, foldersNamed } from './folders.ts';
import { readLabelRows } from './read-table.ts';
import { LabelTable } from './table.ts';

export interface LabelOptions extends EventOptions {
  /** The path of a label table, which takes the place of any other labels. */
  labels?: string;
  /** The names of the folders that are classes. By default they are found. */
  classes?: readonly string[];
}

export interface LabelledInput {
  /** The labels that are known before the input is read. */
  readonly classes: readonly string[];
  /** The lowest sample rate, if every input is a continuous recording. */
  readonly continuousHz: number | undefined;
  events(): AsyncGenerator<Labelled>;
  segments(segmentation: Segmentation): AsyncGenerator<Labelled>;
}

/** Labels come from the table if there is one, else from the records if any have one, else from the folders. */
export async function openLabelled(
  inputs: readonly string[],
  task: string,
  options: LabelOptions,
): Promise<LabelledInput> {
  const { labels, classes, kafka, reporter = silent } = options;
  const rows = labels === undefined ? undefined : { path: labels, rows: await readLabelRows(labels, task) };
  const opened = await openFeeds(inputs, options, reporter);
  const firsts: (Waveform | AeEvent | undefined)[] = [];
  for (const feed of opened) firsts.push(await firstOf(feed));

  const own = firsts.map((record) => record?.label ?? null);
  const paths = opened.map(({ path }) => path);
  const byFolder = !rows && own.every((label) => label === null);
  const folders = !byFolder ? [] : classes ? foldersNamed(classes, paths) : classFolders(inputs, paths);
  const feeds = opened.map((feed, i) => (folders[i] ? labelledAs(folders[i], feed) : feed));
  const found =
    rows?.rows.map(({ label }) => label) ?? [...own, ...folders].filter((label) => label !== null);
  if (byFolder && found.length > 0)
    reporter.info(`Labels are the names of folders: ${[...new Set(found)].join(', ')}.`);

  const starts = new Map(firsts.map((record, i) => [record?.runId, opened[i].startUs]));
  async function* relabelled(items: AsyncIterable<Labelled>): AsyncGenerator<Labelled> {
    const table = rows && new LabelTable(rows.path, rows.rows);
    let last: Labelled | undefined;
    for await (last of items)
      yield table ? { ...last, label: table.labelOf(last, starts.get(last.runId)) } : last;
    table?.reportUnused(reporter, last);
  }
  const rates = firsts.map((record) =>
    record?.kind === 'waveform' && !record.trigger ? record.signal.sampleRateHz : 0,
  );
  return {
    classes: [...new Set(found)],
    continuousHz:
      kafka || rates.length === 0 ? undefined : rates.reduce((a, b) => Math.min(a, b)) || undefined,
    events: () => relabelled(eventsIn(feeds, options)),
    segments: (segmentation) => relabelled(segmentsIn(feeds, segmentation, options)),
  };
}

async function firstOf(feed: Feed): Promise<Waveform | AeEvent | undefined> {
  for await (const record of feed.records())
    if (record.kind === 'waveform' || record.kind === 'event') return record;
  return undefined;
}

function labelledAs(label: string, feed: Feed): Feed {
  return {
    ...feed,
    async *records() {
      for await (const record of feed.records()) {
        yield record.kind === 'waveform' || record.kind === 'event' ? { ...record, label } : record;
      }
    },
  };
}

async function* segmentsIn(
  feeds: readonly Feed[],
  segmentation: Segmentation,
  options: EventOptions,
): AsyncGenerator<Labelled> {
  const { topology = await loadTopology(), selection = {}, kafka, reporter = silent } = options;
  if (kafka || feeds.some(({ topic }) => topic === 'events')) {
    throw new CrackleError(
      'input',
      'Segments are cut from recordings, and stored events lack the signal between them. Give the recordings.',
    );
  }
  const sliders = new Map<string, Slider | undefined>();
  const runner = new EmbeddedRunner(upTo('spectra', topology), fixedCatalog([]));
  for await (const { records } of runFeeds(runner, feeds, reporter)) {
    for (const piece of records.filter((record) => record.kind === 'spectra')) {
      const { windows, slider } = slide(sliders.get(sensorKey(piece)), piece, segmentation);
      sliders.set(sensorKey(piece), slider);
      for (const window of windows)
        if (isSelected(window, selection)) yield { ...window, label: piece.label };
    }
  }
}
