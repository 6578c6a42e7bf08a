import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeFlac } from '../../../src/daq/formats/flac.ts';

const bitsOf = (value, count) =>
  count ? BigInt.asUintN(count, BigInt(value)).toString(2).padStart(count, '0') : '';
const bytesIn = (bits) => bits.match(/.{1,8}/g).map((byte) => Number.parseInt(byte.padEnd(8, '0'), 2));

function crc16(bytes) {
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x8005 : 0)) & 0xffff;
  }
  return crc;
}

/** One frame with 15-bit weights, whose longest Rice code starts with up to 2^`quotientBits` zeros. */
function encode(samples, weights, shift, quotientBits) {
  const order = weights.length;
  const folded = samples.slice(order).map((sample, i) => {
    const sum = weights.reduce((total, weight, k) => total + weight * samples[order + i - 1 - k], 0);
    const residual = sample - Math.floor(sum / 2 ** shift);
    return residual < 0 ? -2 * residual - 1 : 2 * residual;
  });
  const parameter = Math.max(0, Math.ceil(Math.log2(Math.max(...folded) + 1)) - quotientBits);
  const frame = bytesIn(
    [
      bitsOf(0xfff8_7008, 32),
      bitsOf(0, 8) + bitsOf(samples.length - 1, 16) + bitsOf(0, 8),
      bitsOf(2 * (31 + order), 8),
      ...samples.slice(0, order).map((sample) => bitsOf(sample, 16)),
      bitsOf(14, 4) + bitsOf(shift, 5),
      ...weights.map((weight) => bitsOf(weight, 15)),
      `010000${bitsOf(parameter, 5)}`,
      ...folded.map((code) => `${'0'.repeat(code / 2 ** parameter)}1${bitsOf(code, parameter)}`),
    ].join(''),
  );
  return Buffer.from([...Buffer.from('fLaC'), 0x80, 0, 0, 0, ...frame, ...bytesIn(bitsOf(crc16(frame), 16))]);
}

it('decodes any order, sums past 32 bits, and codes longer than a word', () => {
  const integers = (bits, minLength, maxLength) =>
    fc.array(fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 }), {
      minLength,
      maxLength,
      size: 'max',
    });
  const property = fc.property(
    integers(16, 33, 80),
    integers(15, 1, 32),
    fc.integer({ min: 6, max: 15 }),
    fc.nat(8),
    (samples, weights, shift, quotientBits) => {
      expect([...decodeFlac(encode(samples, weights, shift, quotientBits), samples.length)]).toEqual(samples);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});
