/** Judges each sensor's quality, and raises the health alarms. It is given the time, and has no timer. */
import type { DeclaredSensor } from '../daq/site.ts';
import { sensorKey } from '../records/stream.ts';
import { clockErrorText } from '../views/current/clock-error.ts';
import type { AssetView, Plant } from '../views/current/plant.ts';
import type { Quality } from '../views/current/quality.ts';
import { expectedSilenceMs, type SensorView, sourceOf } from '../views/current/sensor-view.ts';
import { type Faults, HealthAlarms } from './health-alarms.ts';

/** What is known of the way from the sources to the gateway. */
export interface Pipeline {
  readonly answeredAtMs: number;
  /** The stages that have work waiting and commit nothing. */
  readonly stalls: readonly { stage: string; sinceMs: number; holds(asset: string): boolean }[];
  /** The last time that retention removed unread messages. */
  readonly loss?: { atMs: number; message: string };
}

export interface HealthSetting {
  /** With declared sensors only those raise alarms, so taking one out of the site file retires it. */
  readonly declared?: readonly DeclaredSensor[];
  readonly silentSeconds: number;
  /** Off for history, where quality is shown and nobody is called. */
  readonly raisesAlarms?: boolean;
}

/** From this long on, a hitch in the pipeline may be what keeps sensors silent. */
const HITCH_MS = 2500;
const MAX_DELAY_MS = 15_000;
const LOSS_ACTIVE_MS = 60_000;
/** A run that ends with its event time this far from the clock was a recording. */
const LIVE_MS = 3_600_000;

export class Health {
  readonly #plant: Plant;
  readonly #declared: ReadonlyMap<string, DeclaredSensor>;
  readonly #silentMs: number;
  /** How long anything else may be amiss. A slow source is no reason to miss a lost broker for long. */
  readonly #delayMs: number;
  readonly #alarms?: HealthAlarms;
  #checkedAtMs = Number.NEGATIVE_INFINITY;
  /** When the gateway last could not see, and when the pipeline last had a hitch. */
  #blindAtMs = 0;
  readonly #hitchAtMs = new Map<string, number>();

  constructor(plant: Plant, { declared = [], silentSeconds, raisesAlarms = true }: HealthSetting) {
    this.#plant = plant;
    this.#declared = new Map(declared.map((sensor) => [sensorKey(sensor), sensor]));
    this.#silentMs = silentSeconds * 1000;
    this.#delayMs = Math.min(this.#silentMs, MAX_DELAY_MS);
    if (raisesAlarms) this.#alarms = new HealthAlarms(plant, this.#delayMs);
    for (const sensor of declared) plant.change(sensor);
    // Left for the next check, a new sensor would be announced as dead first.
    plant.on('newcomer', (view) => plant.setQuality(view, this.#qualityOf(view, this.#checkedAtMs)));
  }

  /** Call it about every second. Without Kafka there is no pipeline to fail. */
  check(nowMs: number, pipeline: Pipeline = { answeredAtMs: nowMs, stalls: [] }): void {
    const wasAway = nowMs - this.#checkedAtMs > HITCH_MS;
    this.#checkedAtMs = nowMs;
    if (wasAway || nowMs - pipeline.answeredAtMs > HITCH_MS) this.#blindAtMs = nowMs;
    const stalls = pipeline.stalls.filter(({ sinceMs }) => pipeline.answeredAtMs - sinceMs >= HITCH_MS / 2);
    const stalledForMs = (asset: string): number =>
      Math.max(0, ...stalls.filter(({ holds }) => holds(asset)).map(({ sinceMs }) => nowMs - sinceMs));
    const isCutOff = nowMs - pipeline.answeredAtMs > this.#delayMs;

    for (const view of this.#plant.assets.values()) {
      const stalledMs = stalledForMs(view.asset);
      for (const sensor of view.sensors.values()) {
        const own = this.#qualityOf(sensor, nowMs);
        const isHeldUp = stalledMs > this.#delayMs || (stalledMs > 0 && own === 'silent');
        this.#plant.setQuality(sensor, isCutOff ? 'no-broker' : isHeldUp ? 'no-worker' : own);
      }
      if (stalledMs > 0) this.#hitchAtMs.set(view.asset, nowMs);
      // One cause gets one alarm. Sensors are judged again when they have had time to come through.
      const unclearAtMs = Math.max(this.#blindAtMs, this.#hitchAtMs.get(view.asset) ?? 0);
      if (nowMs - unclearAtMs > this.#silentMs) this.#judgeSensors(view, nowMs);
    }
    if (!wasAway) this.#judgePipeline(pipeline, isCutOff, nowMs);
  }

  #qualityOf(view: SensorView, nowMs: number): Quality {
    const { heardAtMs, progress } = view;
    const source = sourceOf(view);
    if (heardAtMs === null) return 'waiting';
    if (source === 'ended') return 'ended';
    if (nowMs - heardAtMs > this.#silentMs + expectedSilenceMs(view)) return 'silent';
    if (source !== 'running') return source;
    const range = this.#declared.get(sensorKey(view))?.noiseFloorDb;
    const floorDb = progress?.noiseFloorDb ?? null;
    return range && floorDb !== null && (floorDb < range[0] || floorDb > range[1]) ? 'noise-floor' : 'good';
  }

  #judgeSensors(view: AssetView, nowMs: number): void {
    const hasSiteFile = this.#declared.size > 0;
    const watched = [...view.sensors.values()].filter((sensor) =>
      hasSiteFile ? this.#declared.has(sensorKey(sensor)) : !isFinishedRecording(sensor),
    );
    const faultsOf = (...qualities: Quality[]): Faults =>
      new Map(
        watched
          .filter(({ quality }) => qualities.includes(quality))
          .map((sensor) => [sensor.sensor, `Sensor ${sensor.sensor} ${this.#complaintOf(sensor)}.`]),
      );
    this.#alarms?.settle(view, 'health-silent', faultsOf('waiting', 'ended', 'silent'), nowMs);
    this.#alarms?.settle(view, 'health-flatline', faultsOf('flatline'), nowMs);
    this.#alarms?.settle(view, 'health-clock', clockFaultsOf(watched), nowMs, this.#delayMs);
    // Rain and maintenance are loud.
    if (!view.inhibit)
      this.#alarms?.settle(view, 'health-noise-floor', faultsOf('noise-floor'), nowMs, this.#delayMs);
  }

  #complaintOf(view: SensorView): string {
    const { quality, heardAtMs, progress } = view;
    if (heardAtMs === null) return 'has never reported';
    if (quality === 'flatline') return 'gives constant samples';
    const since = new Date(heardAtMs).toISOString().replace(/\.\d+/, '');
    if (quality !== 'noise-floor')
      return quality === 'ended' ? `ended its run at ${since}` : `has sent nothing since ${since}`;
    const range = this.#declared.get(sensorKey(view))?.noiseFloorDb?.join(' to ');
    return `has a noise floor of ${progress?.noiseFloorDb?.toFixed(1)} dB, outside ${range} dB`;
  }

  #judgePipeline({ stalls, loss }: Pipeline, isCutOff: boolean, nowMs: number): void {
    const { site } = this.#plant;
    const faultIf = (holds: boolean, message = ''): Faults => new Map(holds ? [['', message]] : []);
    this.#alarms?.settle(
      site,
      'health-broker',
      faultIf(isCutOff, 'Kafka does not answer, so nothing is monitored.'),
      nowMs,
    );
    const isRecent = loss !== undefined && nowMs - loss.atMs < LOSS_ACTIVE_MS;
    this.#alarms?.settle(site, 'health-data-lost', faultIf(isRecent, loss?.message), nowMs);

    // Workers take a while to rejoin after the broker was away, and to take over from each other.
    const patienceMs = 2 * this.#delayMs;
    if (nowMs - this.#blindAtMs <= patienceMs) return;
    const stopped = stalls.filter(({ sinceMs }) => nowMs - sinceMs > patienceMs);
    const faults = new Map(
      stopped.map(({ stage }) => [stage, `No worker runs ${stage}, and its input is piling up.`]),
    );
    this.#alarms?.settle(site, 'health-worker', faults, nowMs);
  }
}

function clockFaultsOf(sensors: readonly SensorView[]): Faults {
  return new Map(
    sensors.flatMap(({ sensor, source, clockError }) =>
      clockError?.isConfirmed && source !== 'ended'
        ? [
            [
              sensor,
              `The clock of sensor ${sensor} is ${clockErrorText(clockError)}: check it and its time zone.`,
            ],
          ]
        : [],
    ),
  );
}

function isFinishedRecording({ source, timeUs, heardAtMs }: SensorView): boolean {
  return source === 'ended' && Math.abs((heardAtMs ?? 0) - (timeUs ?? 0) / 1000) > LIVE_MS;
}
