import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { File, ready } from 'h5wasm/node';
import { describe, expect, it } from 'vitest';
import { npyBytes } from '../../../src/daq/writers/npz.ts';
import { bytes, f64, i16, saved, u32 } from '../../support/binary.ts';
import { scratchFolder } from '../../support/command-line.ts';
import { expectSafeWhenCorrupted, expectSafeWhenCut } from '../../support/damage.ts';
import { countsOf, readInput } from '../../support/recordings.ts';

const element = (type, ...body) =>
  bytes(u32(type, bytes(body).length), body, Buffer.alloc(-bytes(body).length & 7));
const matrix = (kind, shape, name, ...body) =>
  element(14, element(6, u32(kind, 0)), element(5, u32(...shape)), element(1, name), body);
const doubles = (name, shape, values) => matrix(6, shape, name, element(9, f64(...values)));
const chars = (text) => matrix(4, [1, text.length], '', element(16, text));
const struct = (name, fields, count, ...members) =>
  matrix(
    2,
    [1, count],
    name,
    u32(0x0004_0005, 16),
    element(
      1,
      fields.map((field) => field.padEnd(16, '\0')),
    ),
    members,
  );
const compressed = (variable) => bytes(u32(15, deflateSync(variable).length), deflateSync(variable));
const mat = (...variables) => saved('a.mat', bytes('MATLAB 5.0'.padEnd(124), '\0\x01IM', variables));

const ramp = (length, from = 0) => Array.from({ length }, (_, i) => from + i);
const RATE = doubles('sample_rate_hz', [1, 1], [1e6]);
const WAVEFORMS = matrix(10, [2, 3], 'waveforms', element(3, i16(1, 4, 2, 5, 3, 6)));

describe('MATLAB', () => {
  it('reads the array layout, whose matrices are stored by column', async () => {
    const { waveforms } = await readInput(
      mat(compressed(WAVEFORMS), RATE, matrix(1, [2, 1], 'label', chars('top'), chars('side'))),
    );
    expect(countsOf(waveforms)).toEqual([1, 2, 3, 4, 5, 6]);
    expect(waveforms.map(({ label }) => label)).toEqual(['top', 'side']);
  });

  it('finds a lone signal, its channels and its rate', async () => {
    const { waveforms } = await readInput(
      mat(
        doubles('data', [20, 2], ramp(40)),
        doubles(
          'time',
          [20, 1],
          ramp(20).map((i) => i / 2e6),
        ),
      ),
    );
    expect([countsOf(waveforms, '1'), countsOf(waveforms, '2')]).toEqual([ramp(20), ramp(20, 20)]);
    expect(waveforms[0]).toMatchObject({ trigger: null, signal: { sampleRateHz: 2e6 } });
  });

  it('asks which of several variables is meant, and picks nested ones', async () => {
    const path = mat(
      RATE,
      compressed(
        struct('s', ['x', 'y'], 1, doubles('', [1, 40], ramp(40)), doubles('', [1, 40], ramp(40, 7))),
      ),
    );
    await expect(readInput(path)).rejects.toThrow('--variable from: s/x (1 × 40), s/y (1 × 40)');
    await expect(readInput(path, { variables: ['z'] })).rejects.toThrow(/--variable z is not in it/);
    const [x, both] = [
      await readInput(path, { variables: ['x'] }),
      await readInput(path, { variables: ['s.x', 's.y'] }),
    ];
    expect([countsOf(x.waveforms), countsOf(both.waveforms, 's/y')]).toEqual([ramp(40), ramp(40, 7)]);
    expect(x.waveforms[0].runId).not.toBe(both.waveforms[0].runId);
  });

  it('reads an array of structures as hits of any length', async () => {
    const hit = (timeS, ...values) => [doubles('', [1, 1], [timeS]), doubles('', [values.length, 1], values)];
    const { waveforms } = await readInput(
      mat(RATE, struct('hits', ['time_s', 'wave'], 2, hit(3, 1, 2), hit(4, 3, 4, 5))),
    );
    expect(waveforms).toMatchObject([
      { timeUs: 3e6, trigger: { totalSamples: 2 } },
      { timeUs: 4e6, trigger: { totalSamples: 3 } },
    ]);
  });

  it('says that labels of the type string cannot be read', async () => {
    const label = element(14, element(6, u32(17, 0)), element(1, 'label'), element(1, 'MCOS'));
    await expect(readInput(mat(RATE, WAVEFORMS, label))).rejects.toThrow(/label is a MATLAB object.*cellstr/);
  });

  it('refuses nesting past its limit', async () => {
    const nested = ramp(40).reduce((inner) => struct('s', ['s'], 1, inner), RATE);
    await expect(readInput(mat(nested))).rejects.toThrow(/limit of 32 levels/);
  });

  it('is never misread when damaged', async () => {
    await expectSafeWhenCut(mat(RATE, WAVEFORMS));
    const same = (read, whole) => expect(countsOf(read.waveforms)).toEqual(countsOf(whole.waveforms));
    await expectSafeWhenCorrupted(mat(compressed(RATE), compressed(WAVEFORMS)), same, {}, 100);
    await expectSafeWhenCorrupted(
      mat(RATE, WAVEFORMS),
      (read) => expect(countsOf(read.waveforms)).toHaveLength(6),
      {},
      100,
    );
  });
});

describe('HDF5', () => {
  async function hdf5(name, fill) {
    await ready;
    const file = new File(join(scratchFolder(), name), 'w');
    fill(file);
    file.close();
    return file.filename;
  }
  const data = i16(1, 2, 3, 4, 5, 6);

  it('reads the array layout in a group, with attributes', async () => {
    const path = await hdf5('a.h5', (file) => {
      file.create_attribute('sample_rate_hz', 1e6);
      const group = file.create_group('test');
      group
        .create_dataset({ name: 'waveforms', data, shape: [2, 3], chunks: [1, 2], compression: 'gzip' })
        .create_attribute('volts_per_count', 0.5);
      group.create_dataset({ name: 'label', data: ['a', 'bc'] });
    });
    const { waveforms } = await readInput(path);
    expect(countsOf(waveforms)).toEqual([...data]);
    expect(waveforms).toMatchObject([
      { label: 'a', signal: { sampleRateHz: 1e6, voltsPerCount: 0.5 } },
      { label: 'bc' },
    ]);
    await expectSafeWhenCut(path, {}, 10);
  });

  it("reverses the axes of MATLAB's arrays", async () => {
    const path = await hdf5('a.mat', (file) =>
      file
        .create_dataset({ name: 'waveforms', data, shape: [3, 2] })
        .create_attribute('MATLAB_class', 'int16'),
    );
    expect(countsOf((await readInput(path, { sampleRateHz: 1e6 })).waveforms)).toEqual([1, 3, 5, 2, 4, 6]);
  });

  it('refuses groups that form a loop', async () => {
    const path = await hdf5('a.h5', (file) => file.create_group('a').create_soft_link('/a', 'b'));
    await expect(readInput(path)).rejects.toThrow(/a\.h5/);
  });
});

describe('.npy', () => {
  it.each([
    ['records,samples', { 1: [0, 1, 2, 3, 4, 5] }],
    ['samples,records', { 1: [0, 3, 1, 4, 2, 5] }],
    ['channels,samples', { 1: [0, 1, 2], 2: [3, 4, 5] }],
    ['samples,channels', { 1: [0, 3], 3: [2, 5] }],
  ])('reads a matrix as %s', async (axes, expected) => {
    const pieces = [];
    for await (const piece of npyBytes({ descr: '<i2', shape: [2, 3], pieces: [i16(...ramp(6))] }))
      pieces.push(piece);
    const { waveforms } = await readInput(saved('a.npy', bytes(pieces)), { axes, sampleRateHz: 1e6 });
    for (const [sensor, counts] of Object.entries(expected))
      expect(countsOf(waveforms, sensor)).toEqual(counts);
    expect(waveforms[0].trigger !== null).toBe(axes.includes('records'));
  });
});
