/** What a worker tells Prometheus. */
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Transition } from '../records/generated.ts';
import { isData, type StreamRecord, sensorKey } from '../records/stream.ts';
import type { BatchCounts, Sensor } from './batch-counts.ts';

/** Later sensors share one set of labels, so that a large farm or a faulty producer cannot swamp Prometheus. */
export const MAX_LABELLED_SENSORS = 200;
const OTHER_SENSORS = { asset: '(other)', sensor: '(other)' };
const MAX_LABEL_LENGTH = 200;
const SECONDS = [0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60];

type PartitionLag = { topic: string; partition: number; lag: number };

export class Metrics {
  readonly registry = new Registry();
  readonly #stages: readonly string[];
  readonly #sensors = new Map<string, Sensor>();
  /** What is true only while a stage holds its partitions. */
  readonly #held = new Map<string, { lags(): PartitionLag[]; chains: Map<Sensor, Transition> }>();

  readonly #samples = this.#counter('samples', 'Samples read.', ['stage', 'asset', 'sensor']);
  readonly #events = this.#counter('events', 'Events detected.', ['asset', 'sensor']);
  readonly #states = this.#counter('states', 'Events by damage state.', ['asset', 'sensor', 'state', 'flag']);
  readonly #transitions = this.#counter('transitions', 'Steps between states.', ['asset', 'sensor']);
  readonly #diagnoses = this.#counter('diagnoses', 'Events by class.', ['asset', 'sensor', 'task', 'label']);
  readonly #read = this.#counter('operator_records_in', 'Data records given to an operator.', ['operator']);
  readonly #written = this.#counter('operator_records_out', 'Data records that it gave back.', ['operator']);
  readonly #errors = this.#counter('operator_errors', 'Records that an operator refused.', ['operator']);
  readonly #notices = this.#counter('operator_notices', 'Irregularities handled.', ['operator', 'notice']);
  readonly #deadLetters = this.#counter('dead_letters', 'Dead letters written.', ['stage', 'reason']);
  readonly #restarts = this.#counter('stage_restarts', 'Times a stage went back to its last commit.', [
    'stage',
  ]);
  readonly #computing = this.#histogram(
    'operator_latency',
    'Time that an operator took for a batch.',
    'operator',
  );
  readonly #committing = this.#histogram('commit', 'Time that a transaction took.', 'stage');
  readonly #latency = this.#histogram(
    'latency',
    "From the append of a batch's oldest input to its commit.",
    'stage',
  );

  constructor(stages: readonly string[], operators: readonly string[]) {
    this.#stages = stages;
    // A counter that first appears at 1 shows no increase.
    for (const stage of stages) this.#restarts.inc({ stage }, 0);
    for (const operator of operators) this.#errors.inc({ operator }, 0);

    this.#gauge(
      'stage_ready',
      '1 while a stage is in its group with its state restored.',
      ['stage'],
      (gauge) => {
        for (const stage of stages) gauge.set({ stage }, Number(this.#held.has(stage)));
      },
    );
    this.#gauge('consumer_lag', 'Offsets not yet read.', ['stage', 'topic', 'partition'], (gauge) => {
      for (const [stage, { lags }] of this.#held) {
        for (const { lag, ...place } of lags()) gauge.set({ stage, ...place }, lag);
      }
    });
    const labels = ['asset', 'sensor', 'from', 'to'];
    this.#gauge('transition_probability', 'The Markov chain over its latest window.', labels, (gauge) => {
      for (const [sensor, { probabilities }] of [...this.#held.values()].flatMap(({ chains }) => [
        ...chains,
      ])) {
        for (const [from, row] of probabilities.entries()) {
          for (const [to, probability] of row.entries()) gauge.set({ ...sensor, from, to }, probability);
        }
      }
    });
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
  }

  /** The stages that are joining, restoring or cut off. */
  get waitingStages(): string[] {
    return this.#stages.filter((stage) => !this.#held.has(stage));
  }

  /** In offsets, on any partition of the process's other stages. */
  largestLagBeside(stage: string): number {
    const others = [...this.#held].flatMap(([name, { lags }]) => (name === stage ? [] : lags()));
    return others.reduce((largest, { lag }) => Math.max(largest, lag), 0);
  }

  assigned(stage: string, lags: () => PartitionLag[]): void {
    this.#held.set(stage, { lags, chains: new Map() });
  }

  released(stage: string): void {
    this.#held.delete(stage);
  }

  restarted(stage: string): void {
    this.#restarts.inc({ stage });
  }

  notice(operator: string, notice: string, count: number): void {
    this.#notices.inc({ operator, notice }, count);
  }

  processed(
    operator: string,
    input: readonly StreamRecord[],
    output: readonly StreamRecord[],
    seconds: number,
  ): void {
    this.#read.inc({ operator }, input.filter(isData).length);
    this.#written.inc({ operator }, output.filter(isData).length);
    this.#computing.observe({ operator }, seconds);
  }

  committed(
    stage: string,
    { samples, events, results, deadLetters, oldestInputMs }: BatchCounts,
    seconds: number,
  ): void {
    this.#committing.observe({ stage }, seconds);
    if (Number.isFinite(oldestInputMs)) {
      this.#latency.observe({ stage }, Math.max(0, Date.now() - oldestInputMs) / 1000);
    }
    for (const read of samples) this.#samples.inc({ stage, ...this.#labelsOf(read) }, read.count);
    for (const event of events) this.#events.inc(this.#labelsOf(event));
    for (const record of results) this.#count(stage, record);
    for (const { reason, operator } of deadLetters) {
      this.#deadLetters.inc({ stage, reason });
      if (operator) this.#errors.inc({ operator });
    }
  }

  #count(stage: string, record: BatchCounts['results'][number]): void {
    if (record.kind === 'state') {
      this.#states.inc({ ...this.#labelsOf(record), state: record.state, flag: record.flag });
    } else if (record.kind === 'diagnosis') {
      this.#diagnoses.inc({ ...this.#labelsOf(record), task: record.task, label: record.label });
    } else {
      const sensor = this.#labelsOf(record);
      this.#transitions.inc(sensor);
      if (sensor !== OTHER_SENSORS) this.#held.get(stage)?.chains.set(sensor, record);
    }
  }

  #labelsOf({ asset, sensor }: Sensor): Sensor {
    const key = sensorKey({ asset, sensor });
    if (
      this.#sensors.size < MAX_LABELLED_SENSORS &&
      key.length <= MAX_LABEL_LENGTH &&
      !this.#sensors.has(key)
    ) {
      this.#sensors.set(key, { asset, sensor });
    }
    return this.#sensors.get(key) ?? OTHER_SENSORS;
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `crackle_${name}_total`, help, labelNames, registers: [this.registry] });
  }

  #histogram(name: string, help: string, label: string): Histogram {
    const registers = [this.registry];
    return new Histogram({
      name: `crackle_${name}_seconds`,
      help,
      labelNames: [label],
      buckets: SECONDS,
      registers,
    });
  }

  #gauge(name: string, help: string, labelNames: string[], fill: (gauge: Gauge) => void): void {
    new Gauge({
      name: `crackle_${name}`,
      help,
      labelNames,
      registers: [this.registry],
      collect() {
        this.reset();
        fill(this);
      },
    });
  }
}
