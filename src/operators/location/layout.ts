/** The settings of `locate`, and what they say about one asset. */
import { z } from 'zod';
import { areCollinear, type Coordinates, distance, farthestPair } from '../../models/source-position.ts';
import { skewSeconds } from '../asset-clock.ts';

/** A distant sensor often triggers on a later, slower part of the wave. */
const WINDOW_PER_TRANSIT = 2;
const MAX_SENSORS = 1024;

const position = z.union(
  [z.number(), z.tuple([z.number(), z.number()])],
  'give x, or [x, y], in metres with a decimal point',
);

const structure = {
  positionsMetres: z
    .record(z.string(), position)
    .refine((given) => Object.keys(given).length <= MAX_SENSORS, `give at most ${MAX_SENSORS} sensors`)
    .refine(
      (given) =>
        new Set(Object.values(given).map((at) => String(pointOf(at)))).size === Object.keys(given).length,
      'two sensors have the same position',
    )
    .optional()
    .describe('By sensor, x along a line or [x, y] on a plane. Without positions nothing is located.'),
  waveSpeedMps: z
    .number()
    .min(100, 'give the speed in metres per second, such as 5000')
    .max(20_000, 'give the speed in metres per second, such as 5000')
    .optional()
    .describe('The speed of the first arrival, in m/s. Without it only the zone is given.'),
  windowUs: z
    .number()
    .positive()
    .optional()
    .describe(
      'Hits this soon after a first are from its source. Default: twice the time to cross the sensors.',
    ),
};

export const locateSettings = z
  .strictObject({
    ...structure,
    assets: z
      .record(z.string(), z.strictObject(structure))
      .default({})
      .describe('By asset, whichever of those three differ for it.'),
    arrival: z
      .enum(['onset', 'crossing'])
      .default('onset')
      .describe("A hit's arrival time: its AIC onset, or its first crossing of the threshold."),
    skewSeconds,
  })
  .superRefine((settings, { addIssue }) => {
    for (const [asset, own] of [[null, {}] as const, ...Object.entries(settings.assets)]) {
      const { positionsMetres, waveSpeedMps, windowUs } = { ...settings, ...own };
      if (!positionsMetres || waveSpeedMps || windowUs) continue;
      const path = asset === null ? [] : ['assets', asset];
      addIssue({ code: 'custom', path, message: 'give waveSpeedMps, or windowUs for zones alone' });
    }
  });

export type LocateSettings = z.infer<typeof locateSettings>;

export interface Layout {
  readonly positions: ReadonlyMap<string, Coordinates>;
  readonly isLine: boolean;
  readonly metresPerUs: number | null;
  readonly windowUs: number;
}

/** Null for an asset without positions. */
export function layoutOf(asset: string, settings: LocateSettings): Layout | null {
  const own = Object.hasOwn(settings.assets, asset) ? settings.assets[asset] : {};
  const { positionsMetres = {}, waveSpeedMps, windowUs } = { ...settings, ...own };
  const positions = new Map(Object.entries(positionsMetres).map(([sensor, at]) => [sensor, pointOf(at)]));
  if (positions.size === 0) return null;
  const points = [...positions.values()];
  const metresPerUs = waveSpeedMps === undefined ? null : waveSpeedMps / 1e6;
  const transitUs = metresPerUs === null ? 0 : distance(...farthestPair(points)) / metresPerUs;
  return {
    positions,
    isLine: areCollinear(points),
    metresPerUs,
    windowUs: windowUs ?? WINDOW_PER_TRANSIT * transitUs,
  };
}

function pointOf(at: number | Coordinates): Coordinates {
  return typeof at === 'number' ? [at, 0] : at;
}
