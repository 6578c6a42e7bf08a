/** The chunks of a RIFF, RIFX, RF64 or BW64 file. */
import type { Reporter } from '../../reporter.ts';
import type { FileWindow } from '../file-window.ts';
import { badInput } from '../recording.ts';

export interface WavHeader {
  formatTag: number;
  channels: number;
  sampleRateHz: number;
  frameBytes: number;
  bitsPerSample: number;
  bigEndian: boolean;
  dataStart: number;
  dataBytes: number;
  /** From a comment `volts_per_count=V` before the samples. */
  voltsPerCount?: number;
}

const EXTENSIBLE = 0xfffe;
const UNKNOWN_SIZE = 0xffff_ffff;
const MAX_CHUNKS = 1000;
const MAX_NOTE_BYTES = 4096;

export function readWavHeader(file: FileWindow, reporter: Reporter): WavHeader {
  const fileBytes = file.size;
  const riff = file.upTo(0, 12).toString('latin1');
  if (!/^(RIFF|RIFX|RF64|BW64).{4}WAVE$/s.test(riff)) throw badInput('it does not begin as a WAV file does.');
  const bigEndian = riff.startsWith('RIFX');
  const uint = (bytes: Buffer, at: number, length: number): number =>
    bigEndian ? bytes.readUIntBE(at, length) : bytes.readUIntLE(at, length);

  const bodies = new Map<string, Buffer>();
  let voltsPerCount: number | undefined;
  for (let at = 12, count = 0; at + 8 <= fileBytes && count < MAX_CHUNKS; count++) {
    const head = file.upTo(at, 8);
    const id = head.toString('latin1', 0, 4);
    const size = uint(head, 4, 4);
    at += 8;
    if (id !== 'data') {
      const body = file.upTo(at, Math.min(size, MAX_NOTE_BYTES));
      const note = id === 'LIST' && /volts_per_count=([\d.e+-]+)/.exec(body.toString('latin1'));
      if (note) voltsPerCount = Number(note[1]);
      bodies.set(id, body);
      at += size + (size % 2);
      continue;
    }
    const fmt = bodies.get('fmt ');
    if (!fmt || fmt.length < 16) throw badInput(`it has no format chunk before its samples at byte ${at}.`);
    const tag = uint(fmt, 0, 2);
    const [channels, sampleRateHz, byteRate, frameBytes] = [
      uint(fmt, 2, 2),
      uint(fmt, 4, 4),
      uint(fmt, 8, 4),
      uint(fmt, 12, 2),
    ];
    // The byte rate overflows its 32 bits with fast digitisers, and some writers leave it out.
    const product = sampleRateHz * frameBytes;
    if (byteRate !== 0 && product <= UNKNOWN_SIZE && byteRate !== product) {
      reporter.warn(
        `its header is at odds with itself: ${sampleRateHz} frames of ${frameBytes} bytes a second, but ${byteRate} bytes a second. Check the sample rate.`,
      );
    }
    const ds64 = bodies.get('ds64');
    const stated =
      size === UNKNOWN_SIZE && ds64 && ds64.length >= 16 ? Number(ds64.readBigUInt64LE(8)) : size;
    return {
      formatTag: tag === EXTENSIBLE && fmt.length >= 28 ? uint(fmt, 24, 4) : tag,
      channels,
      sampleRateHz,
      frameBytes,
      bitsPerSample: uint(fmt, 14, 2),
      bigEndian,
      dataStart: at,
      dataBytes: trueDataBytes(at, stated),
      voltsPerCount,
    };
  }
  throw badInput(
    `it has no samples: no data chunk is among the first ${MAX_CHUNKS} in its ${fileBytes} bytes.`,
  );

  /** A recorder that is cut off leaves a stale size, and one that passes 4 GiB leaves a wrapped one. */
  function trueDataBytes(start: number, stated: number): number {
    const present = fileBytes - start;
    if (stated === UNKNOWN_SIZE) return present;
    if (stated > present) {
      reporter.warn(`it is cut short at byte ${fileBytes}, with ${present} of ${stated} bytes of samples.`);
      return present;
    }
    for (let size = stated; size <= present; size += 2 ** 32) {
      if (endsAt(start + size, size % 2)) return size;
    }
    reporter.warn(`its header states ${stated} bytes of samples, but ${present} follow. All are read.`);
    return present;
  }

  /** Whether the file ends here, or goes on with a chunk or a tag. Some writers omit the padding byte. */
  function endsAt(position: number, padding: number): boolean {
    const next = file.upTo(position, 9);
    if (next.length <= padding) return true;
    const head = next.subarray(padding && next[0] === 0 ? 1 : 0);
    const id = head.toString('latin1', 0, 4);
    if (/^(ID3|TAG|LIST)/.test(id)) return true;
    return head.length >= 8 && /^\w[\w ]{3}$/.test(id) && position + 8 + uint(head, 4, 4) <= fileBytes;
  }
}
