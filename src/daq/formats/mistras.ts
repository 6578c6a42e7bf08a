/** Mistras (Physical Acoustics) .DTA, whose recording may span several files. */
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Reporter } from '../../reporter.ts';
import { FileWindow, withWindow } from '../file-window.ts';
import { Loads } from '../loads.ts';
import { decodeNumbers, INT16, toSamples } from '../number-types.ts';
import { badInput, NotARecording, type OpenRecording, type Scale } from '../recording.ts';
import { scaleOf } from '../scale.ts';
import { type Contents, listMessages } from './mistras-messages.ts';
import { type ChannelSetup, Setup } from './mistras-setup.ts';

const FULL_SCALE_COUNTS = 32_768;
const RANGE_VOLTS = 10;
/** AEwin continues `test.DTA` in `test__2.DTA`, `test__3.DTA` and so on. */
const PART_NUMBER = /__(\d+)(?=\.dta$)/i;

export const recordingOf = (path: string): string => path.replace(PART_NUMBER, '');
const numberOf = (path: string): number => Number(PART_NUMBER.exec(path)?.[1] ?? 0);

export const open: OpenRecording = async (_, options, reporter, parts) => {
  const files = parts.toSorted((a, b) => numberOf(a) - numberOf(b));
  if (!options.partByPart) warnOfOtherParts(files, reporter);
  const parametric = options.load === undefined ? undefined : Number(options.load.replace(/^para?/i, ''));
  const contents: Contents = { entries: [], loads: new Loads() };
  const setup = new Setup();
  for (const path of files) {
    const warn = (message: string): void =>
      reporter.warn(files.length > 1 ? `${basename(path)}: ${message}` : message);
    withWindow(path, (file) => listMessages(path, file, setup, contents, parametric, warn));
  }
  const { startUs = 0, entries, loads } = contents;
  if (entries.length === 0)
    throw new NotARecording('it holds no waveforms. AEwin stores them only if that is switched on.');
  if (parametric !== undefined && loads.at(Number.POSITIVE_INFINITY) === undefined) {
    throw badInput(`it has no parametric input ${options.load} for --load. Give its number, such as 1.`);
  }
  const loadAt = loadCountsOf(loads);
  entries.sort((a, b) => a.offsetUs - b.offsetUs);

  const scales = new Map<ChannelSetup, Scale>();
  const scaleFor = (own: ChannelSetup): Scale => {
    const { sampleRateHz, rangeVolts = RANGE_VOLTS, boardGainDb = 0, preampDb } = own;
    const inputVoltsPerCount = rangeVolts / FULL_SCALE_COUNTS / 10 ** (boardGainDb / 20);
    const stated = { sampleRateHz, inputVoltsPerCount, gainDb: preampDb, fullScaleCounts: FULL_SCALE_COUNTS };
    const scale = scales.get(own) ?? scaleOf(stated, options, reporter);
    scales.set(own, scale);
    return scale;
  };
  for (const entry of entries) scaleFor(entry.setup);

  return {
    sensors: [...new Set(entries.map(({ channel }) => channel))].sort((a, b) => a - b).map(String),
    startUs,
    isLocalTime: contents.startUs !== undefined,
    files,
    async *blocks() {
      let current: { path: string; file: FileWindow } | undefined;
      try {
        for (const { offsetUs, channel, setup: own, path, position, bytes } of entries) {
          if (current?.path !== path) {
            const next = { path, file: new FileWindow(path) };
            current?.file.close();
            current = next;
          }
          yield {
            sensor: `${channel}`,
            scale: scaleFor(own),
            samples: toSamples(decodeNumbers(current.file.at(position, bytes), INT16)),
            offsetUs,
            trigger: { ...own, sumsToLastCrossing: true },
            load: loadAt(offsetUs),
          };
        }
      } finally {
        current?.file.close();
      }
    },
  };
};

/** Some boards measure from 0 V up and others on both sides of it. Read wrongly, the load leaps across its range. */
function loadCountsOf(loads: Loads): (offsetUs: number) => number | undefined {
  const signed = (word: number): number => (word << 16) >> 16;
  const travel = (read: (word: number) => number): number =>
    loads.values.reduce((sum, word, i, words) => sum + Math.abs(read(word) - read(words[i - 1] ?? word)), 0);
  const bipolar = travel(signed) <= travel(Number);
  return (offsetUs) => {
    const word = loads.at(offsetUs);
    return word !== undefined && bipolar ? signed(word) : word;
  };
}

function warnOfOtherParts(files: readonly string[], reporter: Reporter): void {
  const numbers = files.map(numberOf);
  const hole = numbers.findIndex((number, i) => i > 0 && number > Math.max(1, numbers[i - 1]) + 1);
  if (numbers[0] > 1 || hole > 0)
    reporter.warn(`the part before ${basename(files[Math.max(0, hole)])} is not among the inputs.`);
  const last = files[files.length - 1];
  const next = recordingOf(last).replace(/(?=\.dta$)/i, `__${Math.max(1, numberOf(last)) + 1}`);
  if (existsSync(next)) reporter.warn(`it continues in ${basename(next)}. Give that too, or their folder.`);
}
