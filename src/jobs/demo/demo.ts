import { once } from 'node:events';
import { type CouponTruth, simulateCoupon } from '../../daq/simulator/coupon.ts';
import { feedOf } from '../../feeds/feeds.ts';
import { eventsOf } from '../../feeds/read-events.ts';
import { trainClassifierModel } from '../../models/classifier/train.ts';
import type { ModelFolder } from '../../models/folder.ts';
import { openModel } from '../../models/open-model.ts';
import { trainStatesModel } from '../../models/states/train.ts';
import type { Alarm } from '../../records/generated.ts';
import type { Reporter } from '../../reporter.ts';
import { loadTopology } from '../../runtime/topology-file.ts';
import { paced } from '../publish.ts';
import { kafkaRig } from './on-kafka.ts';
import { embeddedRig, type Rig } from './rig.ts';
import { type Period, Timeline } from './timeline.ts';

const CLASSIFIER_EPOCHS = 6;
const LIVE_SECONDS = 300;

export interface DemoResult {
  truth: CouponTruth;
  periods: readonly Period[];
  alarms: readonly Alarm[];
}

interface DemoOptions {
  kafka?: boolean;
  seed: number;
  reporter: Reporter;
  onStatesModel(folder: ModelFolder): void;
  onResult(result: DemoResult): void;
  /** Keeps the dashboard up after the result, until the signal that this gives aborts. */
  stay?(): AbortSignal;
}

/** Trains on one simulated coupon, and follows another until it breaks. */
export async function runDemo(options: DemoOptions): Promise<void> {
  const { seed, reporter } = options;
  const topology = await loadTopology('demo');
  const earlier = simulateCoupon({ seed, durationS: 12, sensors: 1, asset: 'training-coupon' });

  reporter.info('Learning damage states from a simulated coupon.');
  const states = await trainStatesModel(
    eventsOf([feedOf(earlier.source)], topology, reporter),
    { seed, material: topology.profile },
    reporter,
  );
  options.onStatesModel(states);

  reporter.info('Training AE-DenseNet on its labelled hits.');
  const hits = eventsOf([feedOf(earlier.labelledHits)], topology, reporter);
  const classifier = await trainClassifierModel(hits, { seed, epochs: CLASSIFIER_EPOCHS }, reporter);

  reporter.info(
    `Pulling a second simulated coupon until it breaks${options.kafka ? ', through Apache Kafka' : ''}.`,
  );
  const models = await Promise.all([states, classifier].map(openModel));
  const rig = await (options.kafka ? kafkaRig : embeddedRig)({ topology, models, reporter });
  try {
    const { source, truth } = simulateCoupon({ seed: seed + 1 });
    const timeline = new Timeline(truth);
    await rig.follow(feedOf(source), (record) => timeline.add(record));
    options.onResult({ truth, periods: timeline.periods, alarms: timeline.alarms });
    if (options.stay) await stayUp(rig, options.stay(), seed + 2, reporter);
  } finally {
    await rig.close();
  }
}

/** Gives the dashboard something live to show, and serves it until the signal aborts. */
async function stayUp(rig: Rig, signal: AbortSignal, seed: number, reporter: Reporter): Promise<void> {
  reporter.info(`A third coupon is now pulled in real time. Watch it at ${rig.url}, and stop with Ctrl-C.`);
  const stopped = once(signal, 'abort');
  const feed = feedOf(simulateCoupon({ seed, durationS: LIVE_SECONDS, asset: 'live-coupon' }).source);
  await rig.stream({ ...feed, records: () => paced(feed.records(), 1, signal) }).catch((error) => {
    if (!signal.aborted) throw error;
  });
  await stopped;
}
