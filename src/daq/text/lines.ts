import { FileWindow, READ_BYTES } from '../file-window.ts';
import { badInput } from '../recording.ts';

export const LF = 10;
export const CR = 13;
const MAX_LINE_BYTES = 16 * READ_BYTES;

/** A text file as UTF-8 without its byte order mark, in pieces of whole lines. Only the last can end otherwise. */
export function* wholeLines(path: string, pieceBytes = READ_BYTES): Generator<Buffer> {
  const file = new FileWindow(path);
  try {
    const { size } = file;
    let utf16: TextDecoder | undefined;
    let rest: Buffer = Buffer.alloc(0);
    for (let at = 0; at < size; at += pieceBytes) {
      let piece = file.upTo(at, pieceBytes);
      // Excel's "Unicode text" is UTF-16.
      if (at === 0 && piece[0] === 0xff && piece[1] === 0xfe) utf16 = new TextDecoder('utf-16le');
      if (utf16) piece = Buffer.from(utf16.decode(piece, { stream: true }));
      else if (at === 0 && piece.toString('utf8', 0, 3) === '\ufeff') piece = piece.subarray(3);
      const text = rest.length > 0 ? Buffer.concat([rest, piece]) : piece;
      const end =
        at + pieceBytes >= size ? text.length : text.lastIndexOf(LF) + 1 || text.lastIndexOf(CR, -2) + 1;
      rest = text.subarray(end);
      if (rest.length > MAX_LINE_BYTES) throw badInput(`a line near byte ${at} is past the limit of 16 MiB.`);
      if (end > 0) yield text.subarray(0, end);
    }
  } finally {
    file.close();
  }
}

/** The whole lines at the beginning of a file: all in its first piece, and more pieces' until there are enough. */
export function firstLines(path: string, pieceBytes: number, atLeast = 1): string[] {
  let text = '';
  let lines = [text];
  for (const piece of wholeLines(path, pieceBytes)) {
    text += piece.toString();
    lines = text.split(/\r\n?|\n/);
    if (lines.length > atLeast || text.length > MAX_LINE_BYTES) break;
  }
  return lines;
}
