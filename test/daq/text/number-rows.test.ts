import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { numberRows } from '../../../src/daq/text/number-rows.ts';
import { silent } from '../../../src/reporter.ts';

const LAYOUT = {
  dialect: { separator: ',', decimalComma: false },
  firstLine: 0,
  width: 1,
  columns: [{ cell: 0, name: '' }],
  textColumns: [],
  notes: [],
};

const rowsOf = (lines, size) => numberRows([Buffer.from(`${lines.join('\n')}\n`)], LAYOUT, size, silent);

it('reads a number of any size and length', () => {
  const property = fc.property(
    fc.double({ noNaN: true, min: -1e308, max: 1e308 }),
    fc.nat(30),
    (value, digits) => {
      const lines = [`${value}`, value.toFixed(digits), value.toExponential(digits)];
      const [batch] = rowsOf(lines, lines.length);
      for (const [i, exact] of lines.map(Number).entries()) {
        expect(Math.abs(batch[i] - exact)).toBeLessThanOrEqual(1e-15 * Math.abs(exact));
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it('keeps apart two texts that are read in turns', () => {
  const readers = [rowsOf(['1', '2'], 1), rowsOf(['30', '40'], 1)];
  expect([0, 1, 0, 1].map((i) => readers[i].next().value[0])).toEqual([1, 30, 2, 40]);
});
