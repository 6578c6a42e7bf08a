/** The answers of the history's routes, as OpenAPI describes them. Within a version, fields are only added. */
import { z } from 'zod';
import { recordSchema } from './record-schemas.ts';

const timeUs = z.int().nullable();
const totals = {
  events: z.int(),
  energyEu: z.number().describe('Their energy, in eu (1e-14 V²s).'),
  loudestDb: z.number().nullable().describe('The highest peak that is no interference, in dB re 1 µV.'),
};

export const summary = z.object({
  ...totals,
  firstUs: timeUs.describe('The time of the first event.'),
  lastUs: timeUs.describe('The time of the last event.'),
  states: z
    .array(
      z.object({
        modelId: z.string(),
        state: z.int(),
        stateName: z.string(),
        flag: z.string(),
        events: z.int(),
      }),
    )
    .readonly()
    .describe('Events by model and state.'),
  alarmsRaised: z.int(),
});

export const sensors = z.object({
  sensors: z.array(
    z.object({
      asset: z.string(),
      sensor: z.string(),
      firstUs: timeUs.describe('The earliest time at which it was heard, with an event or without.'),
      lastUs: timeUs.describe('The latest.'),
    }),
  ),
});

export const counts = z.object({
  bins: z.array(
    z.object({
      fromUs: z.int().describe('Where the bin starts.'),
      ...totals,
      states: z
        .record(z.string(), z.int())
        .describe('Events by the name of their state, or as `noise` and `novel`.'),
    }),
  ),
});

export const event = z.object({
  features: recordSchema('event'),
  state: recordSchema('state').nullable(),
  diagnoses: z.array(recordSchema('diagnosis')).readonly(),
  location: recordSchema('location').nullable(),
  waveform: z
    .array(z.number())
    .nullable()
    .describe(
      'Volts at the sensor, at `features.signal.sampleRateHz`. Null once it has made room for others.',
    ),
  spectrum: z.array(z.number()).nullable().describe('Magnitudes in volts, `features.spectrumBinHz` apart.'),
});

export const pastValue = z.object({
  timeUs: z.int(),
  value: z.number().nullable().describe('Null where it had none, as with a model that has no severe state.'),
});

export const hit = z
  .object({ eventId: z.string(), timeUs: z.int() })
  .catchall(z.union([z.number(), z.boolean(), z.string()]).nullable())
  .describe('The columns of `crackle export hits`.');

export function pageOf<Row>(row: z.ZodType<Row>) {
  return z.object({
    rows: z.array(row).readonly(),
    next: z.string().nullable().describe('The `cursor` of the next page. Null on the last.'),
  });
}
