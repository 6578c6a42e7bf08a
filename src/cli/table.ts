export type Cell = string | number;

// Numbers, with or without a unit, and the dash that stands for none.
const NUMERIC = /^(-|[-+]?\d[\d.,]*(e[-+]?\d+)?( ?[%a-zµ/²]+)?)$/i;

/** Lays out rows under a header. A column of numbers is aligned to the right. */
export function table(header: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const body = rows.map((row) => row.map(textOf));
  const columns = header.map((title, i) => {
    const cells = body.map((row) => row[i]);
    return {
      width: cells.reduce((widest, cell) => Math.max(widest, cell.length), title.length),
      numeric: cells.every((cell) => NUMERIC.test(cell)),
    };
  });
  const line = (row: readonly string[]): string =>
    columns
      .map(({ width, numeric }, i) => (numeric ? row[i].padStart(width) : row[i].padEnd(width)))
      .join('  ')
      .trimEnd();
  return [header, ...body].map(line).join('\n');
}

export function percent(share: number, decimals = 0): string {
  return `${(100 * share).toFixed(decimals)}%`;
}

/** Names are the user's text, and must not steer the terminal. */
function textOf(cell: Cell): string {
  return typeof cell === 'number' ? cell.toLocaleString('en-US') : cell.replace(/\p{Cc}/gu, '\ufffd');
}
