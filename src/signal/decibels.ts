const REFERENCE_VOLTS = 1e-6;
/** Silence reads as 1 nV, far under any sensor's noise, so that a level is always a finite number. */
const SILENCE_DB = -60;

/** Volts at the sensor as dB re 1 µV. */
export function decibelsOf(volts: number): number {
  return Math.max(SILENCE_DB, 20 * Math.log10(volts / REFERENCE_VOLTS));
}

export function voltsOf(decibels: number): number {
  return REFERENCE_VOLTS * 10 ** (decibels / 20);
}

export function peakOf(values: ArrayLike<number>): number {
  let peak = 0;
  for (let i = 0; i < values.length; i++) peak = Math.max(peak, Math.abs(values[i]));
  return peak;
}
