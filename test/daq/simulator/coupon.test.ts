import FFT from 'fft.js';
import { describe, expect, it } from 'vitest';
import { simulateCoupon } from '../../../src/daq/simulator/coupon.ts';
import { samplesOf } from '../../../src/records/samples.ts';
import { isData } from '../../../src/records/stream.ts';
import { recordsIn } from '../../support/recordings.ts';

async function bytesOf(options, sensor = '2') {
  const records = await recordsIn(simulateCoupon({ durationS: 0.2, hitsPerSecond: 200, ...options }).source);
  return Buffer.concat(
    records.filter((one) => isData(one) && one.sensor === sensor).map((one) => one.signal.samples),
  );
}

function spectrumOf(samples) {
  const fft = new FFT(samples.length);
  const out = fft.createComplexArray();
  fft.realTransform(out, samples);
  return Array.from({ length: samples.length / 2 }, (_, bin) => Math.hypot(out[2 * bin], out[2 * bin + 1]));
}

const severeShare = (hits) => hits.filter(({ label }) => label === 'severe').length / hits.length;

describe('the simulated coupon', () => {
  it('has samples that depend on the seed and not on the chunk size', async () => {
    const usual = await bytesOf({});
    expect(usual).toHaveLength(400_000);
    for (const chunkSamples of [97, 20_001]) expect(usual.equals(await bytesOf({ chunkSamples }))).toBe(true);
    expect(usual.equals(await bytesOf({ seed: 2 }))).toBe(false);
  });

  it('pauses for a second after five, while the index runs on', async () => {
    const { source, truth } = simulateCoupon({ durationS: 6.1, sensors: 1, startUs: 1e15 });
    const records = await recordsIn(source);
    const at = records.findIndex(({ kind }) => kind === 'gap');
    expect(records[at]).toMatchObject({ timeUs: 1e15 + 5e6, untilUs: 1e15 + 6e6, reason: 'pause' });
    expect(records[at + 1]).toMatchObject({ timeUs: 1e15 + 6e6, firstSampleIndex: 6e6 });
    expect(truth.hits.filter(({ timeUs }) => timeUs > 1e15 + 5e6 && timeUs < 1e15 + 6e6)).toEqual([]);
  });

  it('moves toward the severe modes, unless it stays sound', () => {
    const { hits, onsetUs } = simulateCoupon().truth;
    expect(severeShare(hits.filter(({ timeUs }) => timeUs < onsetUs))).toBeCloseTo(0.16, 1);
    expect(severeShare(hits.slice(-500))).toBeGreaterThan(0.7);
    expect(severeShare(simulateCoupon({ fails: false }).truth.hits.slice(-500))).toBeLessThan(0.22);
  });

  it('gives hits with the frequency, amplitude and label of its truth', async () => {
    const { labelledHits, truth } = simulateCoupon({ durationS: 2 });
    const waveforms = (await recordsIn(labelledHits)).filter(isData);
    expect(waveforms.map(({ label }) => label)).toEqual(truth.hits.map(({ label }) => label));
    truth.hits.forEach((hit, i) => {
      const samples = samplesOf(waveforms[i].signal);
      const spectrum = spectrumOf(samples);
      const peakHz = (spectrum.indexOf(Math.max(...spectrum.slice(80))) * 1e6) / samples.length;
      const peakDb =
        20 * Math.log10(Math.max(...samples.map(Math.abs)) * waveforms[i].signal.voltsPerCount * 1e6);
      expect(Math.abs(peakHz - hit.frequencyHz)).toBeLessThan(5000);
      expect(Math.abs(peakDb - (hit.amplitudeDb - 15 * hit.positionM))).toBeLessThan(3);
    });
  });

  it('has white noise of 15 µV beside its hum, different on each sensor', async () => {
    const quiet = { hitsPerSecond: 0, fails: false };
    const [one, two] = [await bytesOf(quiet, '1'), await bytesOf(quiet, '2')].map((samples) =>
      samplesOf({ format: 'int16', samples }),
    );
    // The hum is common to both sensors, and cancels.
    const noise = Float64Array.from({ length: 1 << 17 }, (_, i) => (one[i] - two[i]) / Math.SQRT2);
    const rms = Math.sqrt(noise.reduce((sum, x) => sum + x * x, 0) / noise.length);
    expect(rms * (1e5 / 32_768)).toBeCloseTo(15, 0);
    expect(Math.max(...spectrumOf(noise)) / rms / Math.sqrt(noise.length)).toBeLessThan(4.2);
  });

  it('refuses settings that it cannot honour', () => {
    expect(() => simulateCoupon({ hitsPerSecond: 5000 })).toThrow(/from 0 to 500/);
    expect(() => simulateCoupon({ sensors: 0 })).toThrow(/sensors/);
  });
});
