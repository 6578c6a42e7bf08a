// Lines of plain numbers, for ../../daq/text/number-rows.ts. Every scan stops at a line end.

const TAB = 9;
const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;
const PLUS = 43;
const MINUS = 45;
const ZERO = 48;
const LETTER_E = 101;

const MAX_POWER = 300;
/** More digits than this would overflow, and a double does not hold them anyway. */
const MAX_DIGITS = i64(1e17);
const POWERS_OF_TEN = memory.data(8 * (MAX_POWER + 1));
for (let power = 0; power <= MAX_POWER; power++) store<f64>(POWERS_OF_TEN + 8 * power, 10 ** power);

let rowsEnd: usize = 0;

/** The address of the first line that the last call of `plainRows` did not read. */
export function plainRowsEnd(): usize {
  return rowsEnd;
}

/**
 * Reads up to `maxRows` lines from `from` into rows of `columns` doubles, and gives their number. It stops at the
 * first line that is not plain numbers, and at `lastLineEnd`. `slots` holds each cell's column (i32), or -1.
 */
export function plainRows(
  from: usize,
  lastLineEnd: usize,
  separator: i32,
  decimalMark: i32,
  slots: usize,
  cells: i32,
  columns: i32,
  maxRows: i32,
  values: usize,
): i32 {
  let rows = 0;
  for (; from < lastLineEnd && rows < maxRows; rows++, values += 8 * columns) {
    const end = inline.always(readRow(from, separator, decimalMark, slots, cells, columns, values));
    if (end === 0) break;
    from = end + (byteAt(end) === CR && end < lastLineEnd && byteAt(end + 1) === LF ? 2 : 1);
  }
  rowsEnd = from;
  return rows;
}

/** Gives the address of the line's end, or 0. */
function readRow(
  at: usize,
  separator: i32,
  mark: i32,
  slots: usize,
  cells: i32,
  columns: i32,
  row: usize,
): usize {
  for (let cell = 0, found = 0; cell < cells; cell++) {
    const slot = load<i32>(slots + 4 * cell);
    at = inline.always(pastPadding(at, separator));
    const quoted = byteAt(at) === QUOTE;
    if (slot < 0) {
      if (quoted) return 0;
      while (byteAt(at) !== separator && !isLineEnd(at)) at++;
    } else {
      at = inline.always(
        readNumber(at + usize(quoted), quoted || mark !== separator ? mark : -1, row + 8 * slot),
      );
      if (at === 0 || (quoted && byteAt(at++) !== QUOTE)) return 0;
      found++;
    }
    const cellEnd = at;
    at = inline.always(pastPadding(at, separator));
    if (isLineEnd(at)) return found === columns ? at : 0;
    if (byteAt(at) === separator) at++;
    else if (separator !== SPACE || at === cellEnd) return 0;
  }
  return 0;
}

/** Gives the address after the number, or 0. */
function readNumber(at: usize, decimalMark: i32, to: usize): usize {
  const sign = signAt(at);
  at += usize(isSign(at));
  if (!isDigit(at)) return 0;
  let digits: i64 = 0;
  let power = 0;
  for (; isDigit(at); at++) {
    if (digits < MAX_DIGITS) digits = 10 * digits + digitAt(at);
    else power++;
  }
  if (byteAt(at) === decimalMark) {
    for (at++; isDigit(at); at++) {
      if (digits >= MAX_DIGITS) continue;
      digits = 10 * digits + digitAt(at);
      power--;
    }
  }
  if ((byteAt(at) | 32) === LETTER_E) {
    const exponentSign = signAt(++at);
    at += usize(isSign(at));
    if (!isDigit(at)) return 0;
    let exponent = 0;
    for (; isDigit(at) && exponent <= MAX_POWER; at++) exponent = 10 * exponent + digitAt(at);
    power += exponentSign * exponent;
  }
  if (abs(power) > MAX_POWER) return 0;
  const scale = load<f64>(POWERS_OF_TEN + 8 * abs(power));
  store<f64>(to, f64(sign) * (power < 0 ? f64(digits) / scale : f64(digits) * scale));
  return at;
}

function pastPadding(at: usize, separator: i32): usize {
  while (byteAt(at) === SPACE || (byteAt(at) === TAB && separator !== TAB)) at++;
  return at;
}

// The signs of samples are random, so these two do not branch.
function signAt(at: usize): i32 {
  return 1 - 2 * i32(byteAt(at) === MINUS);
}

function isSign(at: usize): i32 {
  return i32(byteAt(at) === MINUS) | i32(byteAt(at) === PLUS);
}

function isDigit(at: usize): bool {
  return u32(digitAt(at)) <= 9;
}

function digitAt(at: usize): i32 {
  return byteAt(at) - ZERO;
}

function isLineEnd(at: usize): bool {
  return byteAt(at) === LF || byteAt(at) === CR;
}

function byteAt(at: usize): i32 {
  return load<u8>(at);
}
