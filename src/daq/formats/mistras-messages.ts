/** One pass over a .DTA file: messages, each a length of two bytes, an id and a body. */
import { basename } from 'node:path';
import { epochUsOf } from '../dates.ts';
import type { FileWindow } from '../file-window.ts';
import type { Loads } from '../loads.ts';
import { badInput } from '../recording.ts';
import { type ChannelSetup, type Setup, WAVEFORM_MESSAGE } from './mistras-setup.ts';

const HIT = 1;
const TIME_DRIVEN = 2;
const CONTINUED = 8;
const PRODUCT = 41;
const HARDWARE_SETUP = 42;
const START_DATE = 99;
const TIME_MARK = 211;
const TICKS_PER_US = 4;
const MAX_WAVEFORMS = 2 ** 24;

/** Where a waveform lies. They are stored as hits end, so they are listed first and then read in order of time. */
interface Entry {
  offsetUs: number;
  channel: number;
  setup: ChannelSetup;
  path: string;
  position: number;
  bytes: number;
}

export interface Contents {
  startUs?: number;
  entries: Entry[];
  loads: Loads;
}

export function listMessages(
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
