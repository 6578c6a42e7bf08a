/** What the events of one state look like, and a name for it. */
import { isUnderFloor, type Material, modeAt } from './material.ts';
import type { State } from './ranks.ts';
import { type Band, deviationRow, forCharts, kilohertz, meanFrequencyContent, meanRow } from './spectra.ts';

const ACCUMULATION_STEPS = 100;

interface Member {
  readonly row: Float32Array;
  readonly peakFrequencyHz: number;
  /** The share of the training events that came before. */
  readonly progress: number;
}

export type Description = Omit<State, 'centroid' | 'takesLoud' | 'evidence' | 'share'>;

export function describeState(
  members: readonly Member[],
  band: Band,
  material: Material | null,
): Description {
  const rows = members.map(({ row }) => row);
  const spectrum = meanRow(rows);
  // Averaging flattens peaks that vary, and leaves a steady hum under the floor as the highest.
  const isAboveFloor = members.every(({ peakFrequencyHz }) => !isUnderFloor(material, peakFrequencyHz));
  const heard = spectrum.map((level, bin) =>
    isAboveFloor && isUnderFloor(material, bin * band.binHz) ? 0 : level,
  );
  const peakHz = heard.indexOf(Math.max(...heard)) * band.binHz;
  const peaks = members.map(({ peakFrequencyHz }) => modeAt(material, peakFrequencyHz));
  const modes = (material?.modes ?? [])
    .map((mode) => ({ name: mode.name, share: peaks.filter((peak) => peak === mode).length / peaks.length }))
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);
  const severeShareOf = severeShareMeter(band, material);
  return {
    name: nameOf(modes, members),
    peakHz,
    severeShare: rows.reduce((sum, row) => sum + severeShareOf(row), 0) / rows.length,
    modes,
    meanSpectrum: forCharts(spectrum),
    deviationSpectrum: forCharts(deviationRow(rows, spectrum)),
    accumulated: accumulated(members),
  };
}

/** Results are counted by name, so namesakes get numbers. */
export function withDistinctNames(states: readonly State[]): State[] {
  return states.map((state) => {
    const namesakes = states.filter(({ name }) => name === state.name);
    return namesakes.length > 1 ? { ...state, name: `${state.name} ${namesakes.indexOf(state) + 1}` } : state;
  });
}

function accumulated(members: readonly Member[]): number[] {
  const steps = new Float64Array(ACCUMULATION_STEPS);
  for (const { row, progress } of members)
    steps[Math.floor(progress * steps.length)] += meanFrequencyContent(row);
  for (let step = 1; step < steps.length; step++) steps[step] += steps[step - 1];
  return forCharts(steps);
}

/** After the one or two modes in which two thirds of its events peak, or else where the median one does. */
function nameOf([first, second, third]: State['modes'], members: readonly Member[]): string {
  if (first?.share >= 2 / 3) return first.name;
  if (first?.share + second?.share >= 2 / 3) return `${first.name} or ${second.name}`;
  const peaksHz = Float64Array.from(members, ({ peakFrequencyHz }) => peakFrequencyHz).sort();
  return third ? 'mixed modes' : `near ${kilohertz(Number(peaksHz[peaksHz.length >> 1].toPrecision(2)))}`;
}

function severeShareMeter({ binHz, bins }: Band, material: Material | null): (row: Float32Array) => number {
  const counted = new Uint8Array(bins).map((_, bin) => Number(!isUnderFloor(material, bin * binHz)));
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
