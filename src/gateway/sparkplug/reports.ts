/**
 * What an edge node says between its birth and its death: every value once, and from then on what changes.
 *
 * Sparkplug wants all births together, before any data, and no metric that they did not declare. So a new device, a new
 * metric and a device that is back from the dead each take a rebirth of the whole node.
 */
import type { Alarm } from '../../records/generated.ts';
import { type Plant, SITE } from '../../views/current/plant.ts';
import { QUALITIES } from '../../views/current/quality.ts';
import { escaped, type Reading, readingsOf } from '../../views/current/readings.ts';
import { type Subject, subjectsOf } from '../../views/current/subjects.ts';
import { bdSeqMetric, encode, type Metric, metricOf, rebirthMetric } from './payload.ts';
import { type Changes, keyOf, type UntoldAlarms } from './untold-alarms.ts';

/** The least time from one birth to the next, unless a host or an alarm needs it. A large site's costs more. */
const REBIRTH_PAUSE_MS = 5000;
const REBIRTH_PAUSE_PER_DEVICE_MS = 25;

/** The node itself has none. */
type Device = string | undefined;
type Publish = (type: string, device: Device, payload: Buffer) => void;

/** The site is the node. Each asset is a device, and so is each sensor, which is dead while its quality is bad. */
export class Reports {
  readonly #plant: Plant;
  readonly #untold: UntoldAlarms;
  readonly #bdSeq: number;
  readonly #publish: Publish;
  /** What the host knows of each device's metrics, by path. */
  readonly #told = new Map<Device, Map<string, Reading>>();
  readonly #dead = new Set<Device>();
  /** Whether the plant has something that only a birth can tell. */
  #needsBirth = false;
  #pauseEndMs = 0;
  #seq = 0;

  constructor(plant: Plant, untold: UntoldAlarms, bdSeq: number, publish: Publish) {
    this.#plant = plant;
    this.#untold = untold;
    this.#bdSeq = bdSeq;
    this.#publish = publish;
  }

  birth(): void {
    this.#sendBirths(this.#untold.take());
  }

  /** Data goes first, so that an alarm which the host knows does not queue behind births. */
  update(): void {
    const untold = this.#untold.take();
    const undeclared = untold.filter(([alarm]) => !this.#hasDeclared(alarm));
    this.#sendData(
      untold.filter(([alarm]) => this.#hasDeclared(alarm)).map((changes) => changes.slice(0, -1)),
    );
    const isDue = this.#needsBirth && performance.now() >= this.#pauseEndMs;
    if (isDue || undeclared.length > 0) this.#sendBirths(undeclared);
  }

  #hasDeclared({ asset, rule }: Alarm): boolean {
    const told = this.#told.get(deviceOf(asset === SITE ? [] : [asset]));
    return told?.has(`Alarms/${escaped(rule)}/State`) ?? false;
  }

  #sendBirths(untold: readonly Changes[]): void {
    const subjects = subjectsOf(this.#plant);
    this.#seq = 0;
    this.#dead.clear();
    // A sensor that is dead is born all the same, so that the host has its tags and the reason.
    for (const subject of subjects) {
      const device = deviceOf(subject.names);
      const readings = this.#read(subject);
      const metrics = [...readings.values()].map((reading) => metricOf(reading, true));
      if (device) this.#send('DBIRTH', device, metrics);
      else this.#send('NBIRTH', device, [bdSeqMetric(this.#bdSeq), rebirthMetric(), ...metrics]);
      this.#told.set(device, readings);
    }
    for (const subject of subjects.filter(isDead)) this.#sendDeath(deviceOf(subject.names));
    this.#needsBirth = false;
    this.#pauseEndMs = performance.now() + REBIRTH_PAUSE_MS + REBIRTH_PAUSE_PER_DEVICE_MS * subjects.length;

    // A birth shows the present, so a host would never see an alarm that has come and gone.
    const missed = untold
      .filter((changes) => !changes.at(-1)?.active)
      .map((changes) => changes.filter(({ change }) => change === 'raised').slice(-1));
    if (missed.length > 0) this.#sendData(missed);
  }

  /** Takes alarms through their past states one step at a time, and then sends the present. */
  #sendData(pasts: readonly Changes[]): void {
    const subjects = subjectsOf(this.#plant);
    for (let step = 0; pasts.some((past) => step < past.length); step++) {
      const alarms = new Map(pasts.flatMap((past) => past[step] ?? []).map((alarm) => [keyOf(alarm), alarm]));
      for (const subject of subjects)
        if (subject.alarms.length > 0) this.#sendChanges(showing(subject, alarms));
    }
    for (const subject of subjects) this.#sendChanges(subject);
  }

  #sendChanges(subject: Subject): void {
    const device = deviceOf(subject.names);
    const told = this.#told.get(device);
    if (this.#dead.has(device) && isDead(subject)) return;
    if (this.#dead.has(device) || !told) {
      this.#needsBirth = true;
      return;
    }
    const metrics: Metric[] = [];
    for (const [path, reading] of this.#read(subject)) {
      const last = told.get(path);
      if (!last) this.#needsBirth = true;
      else if (!Object.is(reading.value, last.value) || reading.trust !== last.trust) {
        metrics.push(metricOf(reading, false));
        told.set(path, reading);
      }
    }
    if (metrics.length > 0) this.#send(device ? 'DDATA' : 'NDATA', device, metrics);
    if (isDead(subject)) this.#sendDeath(device);
  }

  /** A metric that is gone stays, without a value. Many come back, as a chain does in a new run, and need no birth then. */
  #read(subject: Subject): Map<string, Reading> {
    const readings = new Map(readingsOf(subject, Date.now()).map((reading) => [reading.path, reading]));
    for (const [path, last] of this.#told.get(deviceOf(subject.names)) ?? []) {
      if (!readings.has(path)) readings.set(path, { ...last, value: null, trust: 'bad' });
    }
    return readings;
  }

  #sendDeath(device: Device): void {
    this.#send('DDEATH', device, []);
    this.#dead.add(device);
  }

  #send(type: string, device: Device, metrics: readonly Metric[]): void {
    this.#publish(type, device, encode(metrics, this.#seq));
    this.#seq = (this.#seq + 1) % 256;
  }
}

function deviceOf(names: Subject['names']): Device {
  return names.length > 0 ? names.map(escaped).join(':') : undefined;
}

function isDead({ level, sensors }: Subject): boolean {
  return level === 'sensor' && QUALITIES[sensors[0].quality].trust === 'bad';
}

/** The subject with these records in place of its alarms' present ones. */
function showing(subject: Subject, records: ReadonlyMap<string, Alarm>): Subject {
  const shown = (alarm: Alarm): Alarm => records.get(keyOf(alarm)) ?? alarm;
  const byRule = new Map([...subject.view.alarms].map(([rule, alarm]) => [rule, shown(alarm)]));
  return { ...subject, view: { ...subject.view, alarms: byRule }, alarms: subject.alarms.map(shown) };
}
