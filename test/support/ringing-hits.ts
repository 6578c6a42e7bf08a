/** Simulated triggered records that ring at 140 kHz (matrix cracking) or at 230 kHz (delamination). */
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { withCluster } from '../../src/runtime/kafka/cluster.ts';
import { Publisher } from '../../src/runtime/kafka/publisher.ts';
import { ensureTopics } from '../../src/runtime/kafka/topics.ts';
import { Random } from '../../src/signal/random.ts';
import { scratchFolder } from './command-line.ts';
import { readInput, saveNpz } from './recordings.ts';

/** The two kinds in turn, `intervalS` apart. */
export function saveHits(path, count, sampleRateHz = 1e6, intervalS = 1) {
  const random = new Random(count);
  const hits = Array.from({ length: count }, (_, index) => {
    const frequencyHz = (index % 2 ? 230_000 : 140_000) + random.uniform(-2000, 2000);
    return new Int16Array(sampleRateHz / 1000).map((_, sample) => {
      const timeS = sample / sampleRateHz;
      const envelope = 9000 * (timeS / 15e-6) * Math.exp(-timeS / 15e-6);
      return envelope * Math.sin(2 * Math.PI * frequencyHz * timeS) + 5 * random.normal();
    });
  });
  const time_s = hits.map((_, index) => index * intervalS);
  return saveNpz(path, hits, { sample_rate_hz: sampleRateHz, volts_per_count: 1e-6, time_s });
}

/** Publishes about 10 hits a second on each asset, dated from an hour ago. `stop` gives their number. */
export function flowingHits({ brokers, namespace }, assets) {
  let flowing = true;
  const done = withCluster({ brokers, namespace }, async (cluster) => {
    const { records } = await readInput(await saveHits(`${scratchFolder()}/hits.npz`, 2000, 1e6, 0.1));
    const publisher = await Publisher.open(cluster, await ensureTopics(cluster, []));
    const startUs = (Math.floor(Date.now() / 1000) - 3600) * 1e6;
    let hits = 0;
    for (const record of records) {
      if (!flowing) break;
      for (const asset of assets)
        await publisher.send('waveforms', { ...record, asset, timeUs: startUs + record.timeUs });
      if (record.kind === 'waveform') hits += assets.length;
      await sleep(100);
    }
    await publisher.flush();
    await publisher.close();
    return hits;
  });
  const stop = () => {
    flowing = false;
    return done;
  };
  onTestFinished(stop);
  return { stop };
}
