import { fixedCatalog } from '../../../src/models/catalog.ts';
import type { StatesModel } from '../../../src/models/states/model.ts';
import { normalised } from '../../../src/models/states/spectra.ts';
import type { RuleSettings } from '../../../src/operators/rules/criteria.ts';
import { newSensorRule, takeRecord } from '../../../src/operators/rules/sensor-rule.ts';
import type { Condition } from '../../../src/records/generated.ts';
import { bytesOf } from '../../../src/records/samples.ts';
import type { Dataflow } from '../../../src/runtime/topology.ts';
import { Random } from '../../../src/signal/random.ts';
import { ORIGIN } from '../../../test/support/continuous-signals.ts';
import { stateRecord } from '../../../test/support/records.ts';
import { PAPER_CHAIN, progressRecord, step, transitionRecord } from '../../../test/support/rule-inputs.ts';
import { resonantEvents, TAIL_DB } from '../../../test/support/states.ts';

const DAY_S = 86_400;
/** Progress is thinned to this, which only thins the level rule's readings, to keep the check short. */
const PROGRESS_S = 5;

/**
 * The rules that trip, sensor by sensor, when a topology's rules follow a healthy site for a day. Each sensor has
 * 3,000 to 30,000 events. They come in clusters of geometric size, 2 to 30 on average and 50 ms apart, with the
 * paper's chain of shapes and amplitudes on a power law (b = 1.5) that never saturates. Coupling moves each
 * sensor's amplitudes by up to ±3 dB from those that the model was trained on.
 * The rate of clusters swings by ±50% over the day, and the noise floor by ±1.5 dB.
 */
export async function healthyDay(
  { nodes }: Dataflow,
  budget: { falseAlarmsPerMonth: number; sensors: number },
  model: StatesModel,
): Promise<{ raised: string[]; events: number; armed: string }> {
  const models = fixedCatalog([model]);
  const shapes = await shapesOf(model);
  const rules = nodes.filter(({ writes }) => writes === 'conditions');
  const raised: string[] = [];
  const armed = new Map<string, number>();
  let events = 0;
  for (let sensor = 0; sensor < budget.sensors; sensor++) {
    const topics = sensorDay(new Random(sensor), -3 + (6 * sensor) / (budget.sensors - 1), model, shapes);
    events += topics.transitions.length;
    for (const { name, reads, settings } of rules.filter(({ reads }) => reads in topics)) {
      const rule = { name, models, settings: { ...(settings as RuleSettings), budget } };
      const state = newSensorRule(rule.settings);
      const conditions: Condition[] = [];
      for (const record of topics[reads]) {
        const condition = takeRecord(state, record, rule);
        if (condition) conditions.push(condition);
      }
      raised.push(
        ...conditions.filter(({ active }, i) => active && !conditions[i - 1]?.active).map(() => name),
      );
      armed.set(name, (armed.get(name) ?? 0) + Number(conditions.at(-1)?.status === 'armed'));
    }
  }
  return {
    raised,
    events,
    armed: [...armed].map(([name, count]) => `${name} ${count}`).join(', '),
  };
}

/** The latent vector of each of the two shapes. */
async function shapesOf(model: StatesModel) {
  const events = resonantEvents(2, [150_000, 360_000]);
  const encodings = await model.encode(events.map((event) => normalised(event, model.band)));
  return encodings.map(({ vector, error }, i) => ({
    vector: bytesOf(vector),
    reconstructionError: error,
    peakFrequencyHz: events[i].peakFrequencyHz,
    calibrated: true,
    amplitudeDb: 0,
  }));
}

function sensorDay(
  random: Random,
  couplingDb: number,
  model: StatesModel,
  shapes,
): Record<string, Parameters<typeof takeRecord>[1][]> {
  const topics = { events: [], states: [], transitions: [] };
  const clusterSize = 2 * 15 ** random.uniform();
  const clusterHz = (3000 * 10 ** random.uniform()) / clusterSize / DAY_S;
  const phase = random.uniform(0, 2 * Math.PI);
  const swing = (seconds: number): number => Math.sin(phase + (2 * Math.PI * seconds) / DAY_S);
  const counts = model.outputs.states.map((_, __, states) => states.map(() => 0));
  let [seconds, progressS, shape, state] = [0, 0, 0, 0];
  for (let index = 0; ; index++) {
    const endsCluster = index === 0 || random.uniform() < 1 / clusterSize;
    seconds += random.exponential(endsCluster ? 1 / (clusterHz * (1 + swing(seconds) / 2)) : 0.05);
    for (; progressS < Math.min(seconds, DAY_S); progressS += PROGRESS_S) {
      topics.events.push(
        progressRecord(progressS, { noiseFloorDb: 20 + 1.5 * swing(progressS) + 0.2 * random.normal() }),
      );
    }
    if (seconds >= DAY_S) return topics;
    const from = state;
    shape = step(random, shape, PAPER_CHAIN);
    const timeUs = Math.round(seconds * 1e6);
    const amplitudeDb = 45 + couplingDb + random.exponential(TAIL_DB);
    shapes[shape].amplitudeDb = amplitudeDb;
    const { state: to, severeFrom, loud } = model.assign(shapes[shape]);
    state = to;
    const flag = random.uniform() < 0.02 ? 'novel' : 'ok';
    const modelId = model.id;
    topics.states.push(stateRecord({ timeUs, modelId, state, severeFrom, loud, amplitudeDb, flag }));
    topics.events.push({ kind: 'event', ...ORIGIN, timeUs, eventId: 'e', amplitudeDb, saturated: false });
    topics.transitions.push(transitionRecord(from, state, index, { timeUs, modelId, severeFrom, counts }));
  }
}
