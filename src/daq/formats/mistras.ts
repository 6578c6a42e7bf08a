/** Mistras (Physical Acoustics) .DTA: messages, each a length of two bytes, an id and a body. */
import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Reporter } from '../../reporter.ts';
import { epochUsOf } from '../dates.ts';
import { FileWindow, withWindow } from '../file-window.ts';
import { Loads } from '../loads.ts';
import { decodeNumbers, toSamples } from '../number-types.ts';
import { badInput, NotARecording, type OpenRecording, type Scale } from '../recording.ts';
import { scaleOf } from '../scale.ts';
import { type ChannelSetup, Setup, WAVEFORM_MESSAGE } from './mistras-setup.ts';

const HIT = 1;
const TIME_DRIVEN = 2;
const CONTINUED = 8;
const PRODUCT = 41;
const HARDWARE_SETUP = 42;
const START_DATE = 99;
const TIME_MARK = 211;
const TICKS_PER_US = 4;
const FULL_SCALE_COUNTS = 32_768;
const RANGE_VOLTS = 10;
const MAX_WAVEFORMS = 2 ** 24;
/** AEwin continues `test.DTA` in `test__2.DTA`, `test__3.DTA` and so on. */
const PART_NUMBER = /__(\d+)(?=\.dta$)/i;

/** Where a waveform lies. They are stored as hits end, so they are listed first and then read in order of time. */
interface Entry {
  offsetUs: number;
  channel: number;
  setup: ChannelSetup;
  path: string;
  position: number;
  bytes: number;
}

interface Contents {
  startUs?: number;
  entries: Entry[];
  loads: Loads;
}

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
    withWindow(path, (file) => list(path, file, setup, contents, parametric, warn));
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
          const numbers = decodeNumbers(current.file.at(position, bytes), {
            kind: 'int',
            bytes: 2,
            bigEndian: false,
          });
          const [sensor, samples] = [`${channel}`, toSamples(numbers)];
          yield {
            sensor,
            scale: scaleFor(own),
            samples,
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
  if (existsSync(resolve(next)))
    reporter.warn(`it continues in ${basename(next)}. Give that too, or their folder.`);
}

function list(
  path: string,
  file: FileWindow,
  setup: Setup,
  contents: Contents,
  parametric: number | undefined,
  warn: (message: string) => void,
): void {
  const first = file.size >= 3 ? file.at(2, 1)[0] : 0;
  if (first !== PRODUCT && first !== CONTINUED)
    throw badInput(`${basename(path)} does not begin as a Mistras file does.`);
  const addLoad = (body: Buffer, from: number, count: number): void => {
    for (let at = from; at >= 6 && at < from + 3 * count && at + 3 <= body.length; at += 3) {
      if (parametric !== undefined && body[at] !== parametric) continue;
      contents.loads.add(timeOf(body, 0), body.readUInt16LE(at + 1));
      return;
    }
  };

  for (let at = 0; at < file.size; ) {
    const length = at + 3 <= file.size ? file.at(at, 2).readUInt16LE() : 0;
    const id = length > 0 ? file.at(at + 2, 1)[0] : 0;
    // A continuation wraps the whole setup behind its date, and those messages are read like any others.
    const end = at + 2 + (id === CONTINUED ? 9 : length);
    if (id === 0 || end > file.size) {
      warn(`it is cut short or damaged at byte ${at} of ${file.size}. The records before that are read.`);
      return;
    }
    const body = file.at(at + 3, end - at - 3);
    if (id === WAVEFORM_MESSAGE && body[0] === 1 && body.length > 10) {
      const own = setup.of(body[7]);
      const stated = 2 * (own.recordSamples ?? 0);
      // Older boards put the number of samples first, and a copy of the hit's features last.
      const counted = body.length - 9 > stated && 2 * body.readUInt16LE(9) === stated && stated > 0;
      const bytes = counted ? Math.min(stated, body.length - 11) : body.length - 9;
      if (bytes !== stated)
        warn(`some waveforms on channel ${body[7]} do not have the ${stated / 2} samples of its setup.`);
      const position = at + 3 + (counted ? 11 : 9);
      const count = contents.entries.push({
        offsetUs: timeOf(body, 1),
        channel: body[7],
        setup: own,
        path,
        position,
        bytes,
      });
      if (count > MAX_WAVEFORMS)
        throw badInput(`it is past the limit of ${MAX_WAVEFORMS} waveforms. Give fewer parts at a time.`);
    } else if (id === HIT) addLoad(body, body.length - 3 * setup.hitParametrics, setup.hitParametrics);
    else if (id === TIME_DRIVEN) addLoad(body, 6, setup.timedParametrics);
    else if (id === HARDWARE_SETUP) setup.applyAll(body.subarray(3));
    else if (id === TIME_MARK) setup.applyAll(body.subarray(6));
    else if (id === START_DATE) contents.startUs ??= epochUsOf(body.toString('latin1').replaceAll('\0', ''));
    else if (body.length === 9 + 2 * (setup.of(body[7]).recordSamples || Number.NaN)) {
      warn(`the message at byte ${at} has the size of a waveform but not its id, and is left out.`);
    } else setup.apply(id, body);
    at = end;
  }
}

function timeOf(body: Buffer, at: number): number {
  return body.readUIntLE(at, 6) / TICKS_PER_US;
}
