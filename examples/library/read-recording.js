// node read-recording.js RECORDING
import { readRecording } from 'crackle-ae';

const peaks = new Map();
for await (const { sensor, volts } of readRecording(process.argv[2])) {
  const peak = volts.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0);
  peaks.set(sensor, Math.max(peaks.get(sensor) ?? 0, peak));
}
for (const [sensor, peak] of peaks) console.log(`sensor ${sensor} peaks at ${(peak * 1000).toFixed(3)} mV`);
