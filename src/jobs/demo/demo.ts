import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type CouponTruth, simulateCoupon } from '../../daq/simulator/coupon.ts';
import { trainClassifierModel } from '../../models/classifier/train.ts';
import type { ModelFolder } from '../../models/folder.ts';
import { openModel } from '../../models/open-model.ts';
import { trainStatesModel } from '../../models/states/train.ts';
import type { Reporter } from '../../reporter.ts';
import { loadTopology } from '../../runtime/topology-file.ts';
import { feedOf } from '../feeds.ts';
import { eventsOf } from '../read-events.ts';
import { runEmbedded } from '../run-embedded.ts';
import { streamOnKafka } from './on-kafka.ts';
import { type Period, Timeline } from './timeline.ts';

const CLASSIFIER_EPOCHS = 6;

export interface DemoOptions {
  kafka?: boolean;
  seed: number;
  reporter: Reporter;
  onStatesModel(folder: ModelFolder): void;
}

/** Trains on one simulated coupon, and follows another until it breaks. */
export async function runDemo(options: DemoOptions): Promise<{ truth: CouponTruth; periods: Period[] }> {
  const { seed, reporter } = options;
  const topology = await loadTopology();
  const earlier = simulateCoupon({ seed, durationS: 12, sensors: 1, asset: 'training-coupon' });

  reporter.info('Learning damage states from a simulated coupon.');
  const states = await trainStatesModel(
    eventsOf([feedOf(earlier.source)], topology, reporter),
    { seed },
    reporter,
  );
  options.onStatesModel(states);

  reporter.info('Training AE-DenseNet on its labelled hits.');
  const hits = eventsOf([feedOf(earlier.labelledHits)], topology, reporter);
  const classifier = await trainClassifierModel(hits, { seed, epochs: CLASSIFIER_EPOCHS }, reporter);

  reporter.info(
    `Pulling a second simulated coupon until it breaks${options.kafka ? ', through Apache Kafka' : ''}.`,
  );
  const { source, truth } = simulateCoupon({ seed: seed + 1 });
  const timeline = new Timeline(truth);
  const out = mkdtempSync(join(tmpdir(), 'crackle-demo-'));
  process.once('exit', () => rmSync(out, { recursive: true, force: true }));
  await (options.kafka ? streamOnKafka : runEmbedded)({
    topology,
    models: await Promise.all([states, classifier.folder].map(openModel)),
    feeds: [feedOf(source)],
    sensorCount: truth.sensors.length,
    out,
    reporter,
    onRecord: (record) => timeline.add(record),
  });
  return { truth, periods: timeline.periods };
}
