import type { CouponTruth } from '../../daq/simulator/coupon.ts';
import type { Alarm } from '../../records/generated.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { isHealthRule } from '../../views/current/health-rules.ts';

/** One cycle of the simulated DAQ. */
export const PERIOD_S = 6;

/** What was simulated and what was found in one period, at the first sensor. */
export interface Period {
  hits: number;
  severeHits: number;
  events: number;
  severeStates: number;
  severeDiagnoses: number;
  /** The chance of a step from the mildest state into a severe one, at the end of the period. */
  worsening: number;
}

/** Sets the results of a simulated coupon beside its ground truth. */
export class Timeline {
  readonly periods: Period[] = [];
  /** Each damage alarm as it was raised. */
  readonly alarms: Alarm[] = [];
  readonly #sensor: string;

  constructor({ hits, sensors }: CouponTruth) {
    this.#sensor = sensors[0].name;
    for (const { timeUs, label } of hits) {
      this.#at(timeUs).hits++;
      if (label === 'severe') this.#at(timeUs).severeHits++;
    }
  }

  add(record: StreamRecord): void {
    if (record.kind === 'alarm' && record.change === 'raised' && !isHealthRule(record.rule))
      this.alarms.push(record);
    if (!('eventId' in record) || record.sensor !== this.#sensor) return;
    const period = this.#at(record.timeUs);
    if (record.kind === 'event') period.events++;
    if (record.kind === 'diagnosis' && record.label === 'severe') period.severeDiagnoses++;
    if (record.kind === 'state' && record.state >= (record.severeFrom ?? record.stateCount))
      period.severeStates++;
    if (record.kind === 'transition') {
      const [fromMildest] = record.probabilities;
      period.worsening = fromMildest
        .slice(record.severeFrom ?? fromMildest.length)
        .reduce((sum, p) => sum + p, 0);
    }
  }

  #at(timeUs: number): Period {
    const index = Math.floor(timeUs / 1e6 / PERIOD_S);
    this.periods[index] ??= {
      hits: 0,
      severeHits: 0,
      events: 0,
      severeStates: 0,
      severeDiagnoses: 0,
      worsening: 0,
    };
    return this.periods[index];
  }
}
