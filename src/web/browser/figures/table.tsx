import type { ComponentChildren, JSX } from 'preact';
import { MUTED, VERMILION } from '../charts/palette.ts';

export interface Column<Row> {
  readonly title: string;
  /** Numbers are aligned to the right. */
  readonly isNumber?: boolean;
  cell(row: Row, index: number): ComponentChildren;
}

interface Props<Row> {
  rows: readonly Row[];
  /** Those that are false are left out. */
  columns: readonly (Column<Row> | false)[];
  /** Keeps the focus on its row when live rows change places. */
  keyOf?(row: Row): string;
  classOf?(row: Row): string;
}

export function Table<Row>({ rows, columns, keyOf, classOf }: Props<Row>): JSX.Element {
  const shown = columns.filter((column) => column !== false);
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {shown.map(({ title, isNumber }) => (
              <th key={title} scope="col" class={isNumber ? 'number' : undefined}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index} class={classOf?.(row)}>
              {shown.map(({ title, isNumber, cell }) => (
                <td key={title} class={isNumber ? 'number' : undefined}>
                  {cell(row, index)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function text<Row>(title: string, cell: Column<Row>['cell']): Column<Row> {
  return { title, cell };
}

export function number<Row>(title: string, cell: Column<Row>['cell']): Column<Row> {
  return { title, cell, isNumber: true };
}

interface ShadedProps {
  share: number;
  isAbnormal: boolean;
  children: ComponentChildren;
}

/** A cell of a matrix, darker as its share is larger. */
export function Shaded({ share, isAbnormal, children }: ShadedProps): JSX.Element {
  const background = `color-mix(in srgb, ${isAbnormal ? VERMILION : MUTED} ${50 * share ** 0.75}%, transparent)`;
  return (
    <span class="shaded" style={{ background }}>
      {children}
    </span>
  );
}
