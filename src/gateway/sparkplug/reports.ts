/** What an edge node says between its birth and its death: every value once, and from then on what changes. */
import type { Plant } from '../plant.ts';
import { QUALITIES } from '../quality.ts';
import { escaped, type Reading, readingsOf } from '../readings.ts';
import { type Subject, subjectsOf } from '../subjects.ts';
import { bdSeqMetric, encode, type Metric, metricOf, rebirthMetric } from './payload.ts';

type Publish = (type: string, device: string | undefined, payload: Buffer) => void;

/** The site is the node. Each asset is a device, and so is each sensor, which is dead while its quality is bad. */
export class Reports {
  readonly #plant: Plant;
  readonly #bdSeq: number;
  readonly #publish: Publish;
  /** What the host knows of each device, and of the node under no name. */
  readonly #told = new Map<string | undefined, readonly Reading[] | 'dead'>();
  #seq = 0;

  constructor(plant: Plant, bdSeq: number, publish: Publish) {
    this.#plant = plant;
    this.#bdSeq = bdSeq;
    this.#publish = publish;
  }

  rebirth(): void {
    this.#told.clear();
    this.update();
  }

  update(): void {
    const nowMs = Date.now();
    for (const subject of subjectsOf(this.#plant)) {
      const device = deviceOf(subject);
      const told = this.#told.get(device);
      const isDead = subject.level === 'sensor' && QUALITIES[subject.sensors[0].quality].trust === 'bad';
      if (isDead && told === 'dead') continue;

      // A sensor that is dead from the start is born all the same, so that the host has its tags and the reason.
      const readings = readingsOf(subject, nowMs);
      if (Array.isArray(told) && haveSamePaths(told, readings)) this.#sendChanges(device, told, readings);
      else this.#sendBirth(device, readings);
      if (isDead) this.#send('DDEATH', device, []);
      this.#told.set(device, isDead ? 'dead' : readings);
    }
  }

  #sendBirth(device: string | undefined, readings: readonly Reading[]): void {
    const metrics = readings.map((reading) => metricOf(reading, true));
    if (device) this.#send('DBIRTH', device, metrics);
    else {
      // A node's birth starts the count again, and voids those of its devices.
      this.#told.clear();
      this.#seq = 0;
      this.#send('NBIRTH', device, [bdSeqMetric(this.#bdSeq), rebirthMetric(), ...metrics]);
    }
  }

  #sendChanges(device: string | undefined, told: readonly Reading[], readings: readonly Reading[]): void {
    const metrics = readings
      .filter(({ value, trust }, at) => value !== told[at].value || trust !== told[at].trust)
      .map((reading) => metricOf(reading, false));
    if (metrics.length > 0) this.#send(device ? 'DDATA' : 'NDATA', device, metrics);
  }

  #send(type: string, device: string | undefined, metrics: readonly Metric[]): void {
    this.#publish(type, device, encode(metrics, this.#seq));
    this.#seq = (this.#seq + 1) % 256;
  }
}

function deviceOf({ names }: Subject): string | undefined {
  return names.length > 0 ? names.map(escaped).join(':') : undefined;
}

function haveSamePaths(told: readonly Reading[], readings: readonly Reading[]): boolean {
  return told.length === readings.length && told.every(({ path }, at) => path === readings[at].path);
}
