/** Simulated steady noises in which the adaptive detector must keep to its false rate, each made to a length. */
import { addTone, noise } from './continuous-signals.ts';

const lowPassed = (signal, pole) => {
  for (let i = 1; i < signal.length; i++) signal[i] += pole * signal[i - 1];
  return signal;
};
const resonant = (signal) => {
  for (let i = 2; i < signal.length; i++) signal[i] += 1.2 * signal[i - 1] - 0.998 * signal[i - 2];
  return signal;
};

export const NOISES = {
  white: (n) => noise(n),
  brown: (n) => lowPassed(noise(n), 0.999),
  rumbling: (n) => lowPassed(lowPassed(noise(n, 0.5), 0.997), 0.997),
  resonant: (n) => resonant(noise(n)),
  'all near the Nyquist frequency': (n) =>
    lowPassed(lowPassed(lowPassed(noise(n, 0.3), -0.98), -0.98), -0.98),
  'offset and humming': (n) =>
    addTone(
      noise(n, 3).map((x) => x - 9000),
      5000,
      50e-6,
    ),
  'under two loud tones': (n) => addTone(addTone(noise(n), 3000, 0.151), 300, 0.29),
  'in steps of 16 counts': (n) => noise(n, 0.6).map((x) => 16 * Math.round(x)),
  'fainter than a count': (n) => noise(n, 0.2),
  'faint, in steps of 16 counts': (n) => noise(n, 0.25).map((x) => 16 * Math.round(x)),
};
