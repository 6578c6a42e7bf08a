// node run-topology.js RECORDING
import { run } from 'crackle-ae';

for await (const { record } of run([process.argv[2]], { topology: 'high-rate' })) {
  if (record.kind === 'event') console.log(`${record.timeUs} µs: hit of ${record.amplitudeDb.toFixed(1)} dB`);
  if (record.kind === 'alarm' && record.active) console.log(`${record.timeUs} µs: alarm ${record.rule}`);
}
