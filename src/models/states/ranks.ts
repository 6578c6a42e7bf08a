/** Turns clusters into damage states: describes each, orders them by severity, and decides which are severe. */
import { z } from 'zod';
import { isNoise, type Material, modeAt } from './material.ts';
import { type Band, deviationRow, forCharts, kilohertz, meanFrequencyContent, meanRow } from './spectra.ts';

/** A severe state has at least this share of its energy in the severe bands, */
export const SEVERE_SHARE = 0.5;
/** and this much more than the mildest state: k-means yields a top rank on any data. */
export const SEVERE_LEAD = 0.25;

const ACCUMULATION_STEPS = 100;

export const state = z.object({
  name: z.string(),
  centroid: z.array(z.number()),
  /** Its share of the events that were clustered. */
  share: z.number(),
  /** Where its mean spectrum peaks, above the floor unless it is made of noise. */
  peakHz: z.number(),
  /** The mean share of its events' energy, above the floor, that lies in the severe bands. */
  severeShare: z.number(),
  /** The share of its events that peak in each damage mode, the most common first. */
  modes: z.array(z.object({ name: z.string(), share: z.number() })),
  /** Of its events' normalised spectra, by bin (the paper's equations 7 and 8). */
  meanSpectrum: z.array(z.number()),
  deviationSpectrum: z.array(z.number()),
  /** Its accumulated mean frequency content (equation 6), at even steps through all the training events. */
  accumulated: z.array(z.number()),
});
type State = z.infer<typeof state>;

export interface Cluster {
  readonly centroid: number[];
  /** `progress` is the share of the training events that came before. */
  readonly members: readonly { row: Float32Array; peakFrequencyHz: number; progress: number }[];
}

/** The states from least to most severe. */
export function rankStates(clusters: readonly Cluster[], band: Band, material: Material): State[] {
  const total = clusters.reduce((sum, { members }) => sum + members.length, 0);
  const severeShareOf = severeShareMeter(band, material);
  const states = clusters
    .map(({ centroid, members }): State => {
      const rows = members.map(({ row }) => row);
      const spectrum = meanRow(rows);
      // Averaging flattens peaks that vary, and leaves a steady hum under the floor as the highest.
      const isDamage = members.every(({ peakFrequencyHz }) => !isNoise(material, peakFrequencyHz));
      const heard = spectrum.map((level, bin) =>
        isDamage && isNoise(material, bin * band.binHz) ? 0 : level,
      );
      const peakHz = heard.indexOf(Math.max(...heard)) * band.binHz;
      const peaks = members.map(({ peakFrequencyHz }) => modeAt(material, peakFrequencyHz));
      const modes = material.modes
        .map((mode) => ({
          name: mode.name,
          share: peaks.filter((peak) => peak === mode).length / peaks.length,
        }))
        .filter(({ share }) => share > 0)
        .sort((a, b) => b.share - a.share);
      return {
        name: nameOf(modes, peakHz),
        centroid,
        share: members.length / total,
        peakHz,
        severeShare: members.reduce((sum, { row }) => sum + severeShareOf(row), 0) / members.length,
        modes,
        meanSpectrum: forCharts(spectrum),
        deviationSpectrum: forCharts(deviationRow(rows, spectrum)),
        accumulated: accumulated(members),
      };
    })
    .sort((a, b) => a.severeShare - b.severeShare || a.peakHz - b.peakHz);
  return states.map((state) => {
    const namesakes = states.filter(({ name }) => name === state.name);
    return namesakes.length > 1 ? { ...state, name: `${state.name} ${namesakes.indexOf(state) + 1}` } : state;
  });
}

/** The first rank whose spectra show it to be severe, or null if none do. */
export function firstSevere(ranked: readonly Pick<State, 'severeShare'>[]): number | null {
  const needed = Math.max(SEVERE_SHARE, ranked[0].severeShare + SEVERE_LEAD);
  const rank = ranked.findIndex(({ severeShare }) => severeShare >= needed);
  return rank < 0 ? null : rank;
}

export function isSevere(rank: number, severeFrom: number | null): boolean {
  return severeFrom !== null && rank >= severeFrom;
}

function accumulated(members: Cluster['members']): number[] {
  const steps = new Float64Array(ACCUMULATION_STEPS);
  for (const { row, progress } of members)
    steps[Math.floor(progress * steps.length)] += meanFrequencyContent(row);
  for (let step = 1; step < steps.length; step++) steps[step] += steps[step - 1];
  return forCharts(steps);
}

/** After the one or two modes in which two thirds of its events peak. */
function nameOf([first, second, third]: State['modes'], peakHz: number): string {
  if (first?.share >= 2 / 3) return first.name;
  if (first?.share + second?.share >= 2 / 3) return `${first.name} or ${second.name}`;
  return third ? 'mixed modes' : `near ${kilohertz(peakHz)}`;
}

function severeShareMeter({ binHz, bins }: Band, material: Material): (row: Float32Array) => number {
  const counted = new Uint8Array(bins).map((_, bin) => Number(!isNoise(material, bin * binHz)));
  const severe = counted.map((counts, bin) => (modeAt(material, bin * binHz)?.severe ? counts : 0));
  return (row) => {
    let energy = 0;
    let severeEnergy = 0;
    for (let bin = 0; bin < bins; bin++) {
      energy += counted[bin] * row[bin] ** 2;
      severeEnergy += severe[bin] * row[bin] ** 2;
    }
    return energy > 0 ? severeEnergy / energy : 0;
  };
}
