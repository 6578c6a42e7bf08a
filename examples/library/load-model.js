// node load-model.js MODEL RECORDING
import { loadModel, run } from 'crackle-ae';

const model = await loadModel(process.argv[2]);
console.log(`model ${model.id} for ${model.task}`);

for await (const { record } of run([process.argv[3]], { models: [model] })) {
  if (record.kind === 'state') console.log(`${record.timeUs} µs: ${record.stateName} (${record.flag})`);
}
