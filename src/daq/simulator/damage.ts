/** What happens inside a simulated coupon: when it cracks, where, how and how loudly. */
import type { Random } from '../../signal/random.ts';

/** The bands are those of the first paper's Table 1. The shares, sound and at failure, are invented. */
const MODES = [
  { mode: 'matrix cracking', lowHz: 100e3, highHz: 200e3, label: 'minor', sound: 0.84, failing: 0.18 },
  { mode: 'delamination', lowHz: 200e3, highHz: 250e3, label: 'severe', sound: 0.05, failing: 0.12 },
  { mode: 'debonding', lowHz: 250e3, highHz: 325e3, label: 'severe', sound: 0.04, failing: 0.15 },
  { mode: 'fibre breakage', lowHz: 325e3, highHz: 400e3, label: 'severe', sound: 0.05, failing: 0.37 },
  { mode: 'fibre pullout', lowHz: 400e3, highHz: 500e3, label: 'severe', sound: 0.02, failing: 0.18 },
] as const;

type Mode = (typeof MODES)[number];

export interface SimulatedHit {
  /** When the damage happens. Each sensor hears it after the wave has travelled there. */
  timeUs: number;
  positionM: number;
  mode: Mode['mode'];
  label: Mode['label'];
  frequencyHz: number;
  /** Peak in dB re 1 µV, at no distance from the source. */
  amplitudeDb: number;
  decayUs: number;
  phaseRad: number;
}

export interface Loading {
  hitsPerSecond: number;
  endUs: number;
  /** When the severe modes and the rate of hits begin to grow, and when the coupon breaks. */
  failure?: { onsetUs: number; ruptureUs: number };
}

export const GAUGE_LENGTH_M = 0.2;
/** A hit has died away within this time, and the next comes no sooner, so that each can be told apart. */
export const HIT_SPACING_US = 2000;
const RATE_GROWTH = 4;
const WEAKEST_DB = 50;
const LOUDEST_DB = 86;
const RUPTURE_DB = 98;

export function drawHits({ hitsPerSecond, endUs, failure }: Loading, random: Random): SimulatedHit[] {
  const hits: SimulatedHit[] = [];
  const lastUs = (failure?.ruptureUs ?? endUs) - HIT_SPACING_US;
  for (let timeUs = 0, damage = 0; ; ) {
    const meanUs = 1e6 / (hitsPerSecond * (1 + (RATE_GROWTH - 1) * damage ** 2));
    timeUs += HIT_SPACING_US + Math.round(random.exponential(Math.max(0, meanUs - HIT_SPACING_US)));
    if (!(timeUs <= lastUs)) break;
    damage = failure ? Math.max(0, (timeUs - failure.onsetUs) / (failure.ruptureUs - failure.onsetUs)) : 0;
    const weights = MODES.map(({ sound, failing }) => sound + (failing - sound) * Math.sqrt(damage));
    // Gutenberg and Richter's law, with a b-value that falls from 1.6 to 1 as the damage grows.
    const excessDb = random.exponential(20 / Math.LN10 / (1.6 - 0.6 * damage));
    const amplitudeDb = WEAKEST_DB + (excessDb % (LOUDEST_DB - WEAKEST_DB));
    hits.push(drawHit(timeUs, MODES[random.weighted(weights)], amplitudeDb, random));
  }
  if (failure) hits.push(drawHit(failure.ruptureUs, MODES[3], RUPTURE_DB, random));
  return hits;
}

function drawHit(timeUs: number, band: Mode, amplitudeDb: number, random: Random): SimulatedHit {
  const { mode, label, lowHz, highHz } = band;
  return {
    timeUs,
    positionM: random.uniform(0, GAUGE_LENGTH_M),
    mode,
    label,
    frequencyHz: lowHz + (highHz - lowHz) * random.uniform(0.3, 0.7),
    amplitudeDb,
    decayUs: random.uniform(20, 50),
    phaseRad: random.uniform(0, 2 * Math.PI),
  };
}
