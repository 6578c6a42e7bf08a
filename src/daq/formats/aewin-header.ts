/** What the header and the name of one of AEwin's text exports say. */
import { basename, dirname, extname, join, win32 } from 'node:path';
import { epochUsOf } from '../dates.ts';
import { bytesAt } from '../file-window.ts';
import type { Block } from '../recording.ts';
import { firstLines } from '../text/lines.ts';
import { simplest } from '../time-axis.ts';
import { secondsIn, voltsIn } from '../units.ts';

export interface Export {
  path: string;
  /** The path that stands for its test. */
  recording: string;
  /** The same for files whose numbers are laid out alike. Absent where there are none. */
  style?: string;
  channel: string;
  startUs?: number;
  /** Of a hit. */
  offsetUs?: number;
  /** Of a piece of a stream. */
  firstSample?: number;
  samples?: number;
  sampleRateHz?: number;
  voltsPerUnit: number;
  secondsPerUnit: number;
  gainDb?: number;
  trigger: Block['trigger'];
}

const HEADER_BYTES = 1024;
/** AEwin prints the interval to ten decimals. */
const INTERVAL_ROUNDING_S = 0.5e-10;
/** test_channel_hit_microseconds. A name that ends in a year is a date. */
const HIT_NAME = /^(.+)_(\d{1,3})_\d+_(?!(?:19|20)\d\d$)(\d{3,})$/;
const ROW = /^[\s"]*[-+]?[.,]?\d/;
const SETTING = /^[\s"]*([a-z][a-z -]*)(?:\([^)]*\))?\s*:[\s,;"]*(.*)$/i;

/** Nothing if the file is no such export. */
export function describeExport(path: string): Export | undefined {
  const binary = extname(path).toLowerCase() === '.dat' && bytesAt(path, 0, HEADER_BYTES).includes(0);
  const lines = binary ? [] : firstLines(path, HEADER_BYTES, 24).slice(0, 64);
  const firstRow = lines.findIndex((line) => ROW.test(line));
  const header = lines.slice(0, firstRow < 0 ? undefined : firstRow).map((line) => line.slice(0, 512));
  const settings = new Map<string, string>();
  for (const [, key, value] of header.map((line) => SETTING.exec(line) ?? [])) {
    if (key) settings.set(key.replace(/[ -]/g, '').toUpperCase(), value.replace(/[\s,;"]+$/, ''));
  }
  const number = (key: string): number | undefined => {
    const digits = /^[-+]?\d+([.,]\d+)?(e[-+]?\d+)?/i.exec(settings.get(key) ?? '')?.[0];
    return digits === undefined ? undefined : Number(digits.replace(',', '.'));
  };
  const stem = basename(path, extname(path));
  const [, test, channel, microseconds] = HIT_NAME.exec(stem) ?? [];
  const headed = ['SOURCEFILENAME', 'NUMBEROFDATAPOINTSPERWAVEFORM', 'TIMEOFTEST'].some((key) =>
    settings.has(key),
  );
  // Without a header only the name tells, and headings above several columns say otherwise.
  const plain =
    (lines[firstRow] ?? '').split(/[;\t]|,(?=\s*[-+]?\d+\.)/).length <= (header.some(Boolean) ? 1 : 2);
  if (!headed && !(test && plain && !binary)) return undefined;

  const source = win32.parse(settings.get('SOURCEFILENAME') ?? '');
  const piece = /^(\d+)(?:\s*\((\d+))?/.exec(settings.get('NUMBEROFSAMPLESSTOREDINTHISFILE') ?? '');
  const streamed = piece !== null || source.ext.toLowerCase() === '.wfs';
  const name = (streamed ? source.name : test) || source.name || stem.replace(/(_\d+){1,2}$/, '');
  const intervalS = number('SAMPLEINTERVAL');
  return {
    path,
    recording: join(dirname(path), `${name}.aewin`),
    style: firstRow < 0 ? undefined : `${firstRow} ${lines[firstRow].replace(/[-+\s]*\d/g, '0')}`,
    channel: `${number('CHANNELNUMBER') ?? number('CHANNEL') ?? Number(channel ?? 1)}`,
    startUs: epochUsOf(`${settings.get('DATE')} ${settings.get('TIME')}`),
    offsetUs:
      timeOfTestUs(settings.get('TIMEOFTEST')) ??
      (microseconds === undefined ? undefined : Number(microseconds)),
    firstSample: streamed ? Number(piece?.[2] ?? 0) : undefined,
    samples: piece ? Number(piece[1]) : number('NUMBEROFDATAPOINTSPERWAVEFORM'),
    sampleRateHz: intervalS
      ? Math.round(simplest(1 / intervalS, INTERVAL_ROUNDING_S / intervalS))
      : undefined,
    voltsPerUnit: voltsIn(settings.get('SIGNALUNITS')) ?? 1,
    secondsPerUnit: secondsIn(settings.get('TIMEUNITS')) ?? 1,
    gainDb: number('PREAMPGAIN'),
    trigger: {
      thresholdDb: number('THRESHOLD'),
      hdtUs: number('HDT'),
      pdtUs: number('PDT'),
      sumsToLastCrossing: true,
    },
  };
}

/** Seconds, or days, hours, minutes and seconds. */
function timeOfTestUs(text = ''): number | undefined {
  const parts = text.replace(',', '.').split(/[\s:]+/);
  const seconds = parts.reverse().reduce((sum, part, i) => sum + Number(part) * [1, 60, 3600, 86_400][i], 0);
  return text !== '' && Number.isFinite(seconds) ? seconds * 1e6 : undefined;
}
