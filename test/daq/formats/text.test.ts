import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readTable } from '../../../src/daq/text/table.ts';
import { saved } from '../../support/binary.ts';
import { scratchFolder } from '../../support/command-line.ts';
import { expectSafeWhenCorrupted } from '../../support/damage.ts';
import { countsOf, readInput } from '../../support/recordings.ts';

const VALUES = Array.from({ length: 40 }, (_, i) => (i % 7) / 4 - 0.5);
const rows = (row) => `${VALUES.map(row).join('\n')}\n`;
const read = (text, options) => readInput(saved('a.csv', text), options);
const CLEAN = `Time,A\n${rows((value, i) => `${(i * 2e-6).toFixed(6)},${value.toFixed(3)}`)}`;

describe('a table of samples', () => {
  it('reads the same however it was saved', async () => {
    const form = fc.record({
      marks: fc.constantFrom(',.', ';,', ';.', '\t,', '\t.', ' .', ' ,', '|.'),
      top: fc.constantFrom(
        '',
        'Coupon 7, second try\n\n',
        '# exported 2024-05-06\n',
        'Rate: fast\nOperator;Kim\n',
      ),
      heading: fc.constantFrom('Time(us)~A(mV)', 't_us~A_mV', 'Zeit~A\n[µs]~[mV]', 'Second~A\nus~mV'),
      digits: fc.constantFrom('toFixed', 'toExponential'),
      quote: fc.constantFrom('', '"'),
      end: fc.constantFrom('\n', '\r\n', '\r', '\n\n'),
      encoding: fc.constantFrom('utf8', 'bom', 'utf16le', 'latin1'),
    });
    const property = fc.asyncProperty(form, async ({ marks, top, heading, digits, quote, end, encoding }) => {
      const cell = (value) => quote + value[digits](4).replace('.', marks[1]) + quote;
      const text = `${top}${heading}\n${rows((value, i) => `${cell(2 * i)}~${cell(1000 * value)}`)}`
        .replaceAll('~', marks[0])
        .replaceAll('\n', end);
      const marked = ['bom', 'utf16le'].includes(encoding) ? `\ufeff${text}` : text;
      const { waveforms, warnings } = await read(Buffer.from(marked, encoding === 'bom' ? 'utf8' : encoding));
      expect(waveforms).toMatchObject([{ trigger: null, signal: { sampleRateHz: 500_000 } }]);
      expect([countsOf(waveforms, waveforms[0].sensor), warnings]).toEqual([VALUES, []]);
    });
    await fc.assert(property, { seed: 1, numRuns: 120 });
  });

  it.each([
    [
      'Tektronix',
      rows((value, i) => `${['Record Length,40', 'Source,CH2'][i] ?? ','},,${i * 2e-6},${value},`),
    ],
    ['Rigol', `X,CH1,Start,Increment,\nSequence,Volt,0,2e-06\n${rows((value, i) => `${i},${value},`)}`],
    ['Keysight', `x-axis,1\nsecond,Volt\n${rows((value, i) => `+${(i * 2).toFixed(2)}E-06,${value}`)}`],
    [
      'LeCroy',
      `LECROY,1,Waveform\nSegments,1,SegmentSize,40\n#1,01-Jan-2020 10:00:00,0\nTime,Ampl\n${rows((value, i) => `${i * 2e-6},${value}`)}`,
    ],
    [
      'LabVIEW',
      `Samples\t40\nDelta_X\t2,0E-6\n***End_of_Header***\nX_Value\tA\tComment\n${rows((value) => `\t${value}`.replace('.', ','))}`,
    ],
    ['a note of the rate', `Sample rate: 500 kHz\n${rows((value) => `${value}`)}`],
    ['no headings', rows((value, i) => `${i * 2e-6} ${value}`)],
  ])('finds samples and rate in the style of %s', async (_, text) => {
    const { waveforms } = await read(text);
    expect(waveforms).toMatchObject([{ signal: { sampleRateHz: 500_000 } }]);
    expect(countsOf(waveforms, waveforms[0].sensor)).toEqual(VALUES);
  });

  it('takes a sweep around time zero for a triggered record, with its load', async () => {
    const { waveforms } = await read(
      `Time,A,Force (kN)\n${rows((value, i) => `${(i - 10) * 1e-6},${value},12`)}`,
    );
    expect(waveforms).toMatchObject([
      { sensor: 'A', timeUs: 0, load: 12, trigger: { pretriggerSamples: 10, totalSamples: 40 } },
    ]);
  });

  it('has gaps for rows and for values that are missing', async () => {
    const { records } = await read(CLEAN.replace(/0.000010.*\n/, '').replace(/(0.000040,).*/, '$1'));
    expect(records.filter(({ kind }) => kind === 'gap')).toMatchObject([
      { timeUs: 10, untilUs: 12 },
      { timeUs: 40, untilUs: 42 },
    ]);
  });

  it('reads samples beside times of day, given the rate', async () => {
    const text = `Timestamp,A\n${rows((value) => `2024-05-06T10:00:00,${value}`)}`;
    await expect(read(text)).rejects.toThrow(/--sample-rate/);
    expect(countsOf((await read(text, { sampleRateHz: 1e6 })).waveforms, 'A')).toEqual(VALUES);
  });

  it('reads a very wide table as a record in each row', async () => {
    const { waveforms } = await read(`${Array(200).fill(1.5)}\n${Array(200).fill(2)}\n`, {
      sampleRateHz: 1e6,
    });
    expect(waveforms).toMatchObject([{ trigger: { totalSamples: 200 } }, { timeUs: 1e6 }]);
  });

  it.each([
    [rows((value) => `${value}`), /--sample-rate/],
    [rows((_, i) => `${i + 1},25`), /two numbers or one with a decimal comma/],
    [CLEAN.replace('0.000020,', '0.000020,x'), /line 12 is no row of 2 numbers/],
    [`Time,A\n${rows((value, i) => `${(i % 30) * 1e-6},${value}`)}`, /does not rise evenly|backwards/],
    [`RISE COUN AMP\n${rows((_, i) => `${i} 2 3`)}`, /hit features/],
  ])('says what is wrong (%#)', async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });

  it('gives the whole rows of a file that is cut inside one, and says so', async () => {
    for (let missing = 2; missing < 14; missing++) {
      const { waveforms, warnings } = await read(CLEAN.slice(0, -missing));
      expect(countsOf(waveforms, 'A')).toEqual(VALUES.slice(0, -1));
      expect(warnings).toEqual([expect.stringContaining('line 41')]);
    }
  });

  it('loses no row in silence when a byte below the first is changed', async () => {
    await expectSafeWhenCorrupted(saved('a.csv', CLEAN), (changed, _, at) => {
      const told = changed.warnings.length > 0 || changed.records.some(({ kind }) => kind === 'gap');
      if (!told && at > CLEAN.indexOf('0.000002')) expect(countsOf(changed.waveforms, 'A')).toHaveLength(40);
    });
  });
});

describe('AEwin text', () => {
  const header = (...lines) =>
    [
      'SOURCE FILE NAME: C:\\AE\\test.DTA',
      'DATE: Friday, March 01, 2019',
      'TIME: 14:27:09',
      'SAMPLE INTERVAL (Seconds): 0.0000002',
      ...lines,
      '',
      '',
    ].join('\r\n');
  const hit = (channel, timeS) =>
    header('NUMBER OF DATA POINTS PER WAVEFORM: 40', `CHANNEL NUMBER: ${channel}`, `TIME OF TEST: ${timeS}`);
  const column = rows((value) => value.toFixed(8));

  it('makes one recording of the hits of a test, and leaves out one that is cut short', async () => {
    const folder = scratchFolder();
    saved('test_1_1.txt', hit(1, '0 00:01:02.5') + column, folder);
    saved('test_2_1.txt', (hit(2, 8.25) + column).replaceAll(/(\d)\.(\d)/g, '$1,$2'), folder);
    saved('test_2_2.txt', hit(2, 9) + column.slice(0, 200), folder);
    saved('hits.txt', `ID RISE COUN AMP\n${rows(() => '1 2 3 4')}`, folder);
    const { waveforms, warnings } = await readInput(folder);
    const startUs = Date.UTC(2019, 2, 1, 14, 27, 9) * 1000;
    expect(waveforms).toMatchObject([
      {
        asset: 'test',
        sensor: '2',
        timeUs: startUs + 8.25e6,
        signal: { sampleRateHz: 5e6, calibrated: false },
      },
      { asset: 'test', sensor: '1', timeUs: startUs + 62.5e6 },
    ]);
    expect(countsOf(waveforms, '2')).toEqual(VALUES);
    expect(warnings.at(-1)).toMatch(/test_2_2.txt: it ends after \d+ of its 40 samples/);
  });

  it('takes channel and time from the names of files without a header', async () => {
    const folder = scratchFolder();
    for (const name of ['EXP_3_10_900000.txt', 'EXP_3_9_800000.txt']) saved(name, column, folder);
    await expect(readInput(folder)).rejects.toThrow(/--sample-rate/);
    expect((await readInput(folder, { sampleRateHz: 5e6, gainDb: 40 })).waveforms).toMatchObject([
      { asset: 'EXP', sensor: '3', timeUs: 800_000, signal: { voltsPerCount: 0.01, calibrated: true } },
      { timeUs: 900_000 },
    ]);
  });

  it('takes the pre-trigger from a column of times, and the gain from the header', async () => {
    const text =
      header('PRE-AMP GAIN (dB): 20', 'TIME OF TEST: 1') + rows((value, i) => `${(i - 8) * 2e-7},${value}`);
    expect((await read(text)).waveforms).toMatchObject([
      { trigger: { pretriggerSamples: 8 }, signal: { voltsPerCount: 0.1, calibrated: true } },
    ]);
  });

  it('joins the pieces of a stream', async () => {
    const folder = scratchFolder();
    for (const first of [0, 40])
      saved(
        `S_1_${first}.csv`,
        header(`NUMBER OF SAMPLES STORED IN THIS FILE: 40(${first}-${first + 39})`) + column,
        folder,
      );
    expect((await readInput(folder)).waveforms).toMatchObject([{ trigger: null }, { firstSampleIndex: 40 }]);
  });
});

describe('readTable', () => {
  it.each(['Labels\n\nlabel,from\n"a, b",1.5\n', '\ufeffLabels;\r\n;\r\nlabel;from\r\na, b;1,5\r\n'])(
    'reads %j',
    async (text) => {
      const table = await readTable(saved('a.csv', text));
      expect(table.rows.slice(1)).toMatchObject([
        { line: 3, cells: ['label', 'from'] },
        { cells: ['a, b', expect.any(String)] },
      ]);
      expect(table.numberOf(table.rows[2].cells[1])).toBe(1.5);
    },
  );
});
