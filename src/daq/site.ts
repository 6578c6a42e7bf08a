/** The site file: which channel of which source is which sensor of which asset. */
import picomatch from 'picomatch';
import { z } from 'zod';
import { CrackleError } from '../errors.ts';
import { readYaml } from '../yaml-file.ts';
import { isTimeZone, TIME_ZONE_ADVICE } from './time-zone.ts';

const name = z.union([z.string().min(1), z.number()]).transform(String);

const sensorEntry = z.strictObject({
  source: name.optional().describe("Where this sensor's source differs from its asset's."),
  channel: name.optional().describe("The source's name or number for it. Default: the sensor's name."),
  gainDb: z.number().optional().describe('Preamplifier gain, where the source does not state it.'),
  noiseFloorDb: z
    .tuple([z.number(), z.number()])
    .refine(([low, high]) => low < high, 'give the lowest value first')
    .optional()
    .describe('The lowest and highest noise floor at commissioning. The gateway alarms outside them.'),
});

const assetEntry = z.strictObject({
  source: name
    .optional()
    .describe("A source's name, or a pattern such as `blade-*`. Default: the asset's name."),
  sensors: z
    .record(
      z.string().min(1),
      z.preprocess((entry) => entry ?? {}, sensorEntry),
    )
    .describe('Sensors by name.'),
  unusedChannels: z.array(name).default([]).describe('Channels of that source to leave out.'),
});

const timeZone = z
  .string({ error: `${TIME_ZONE_ADVICE} Put an offset in quotes.` })
  .refine(isTimeZone, TIME_ZONE_ADVICE)
  .optional();

const sourceEntry = z.strictObject({
  timeZone: timeZone.describe("Where this source's time zone differs from the site's."),
});

const siteFile = z.strictObject({
  timeZone: timeZone.describe(
    'Of dates in files that carry no zone: an IANA name or an offset. Default: UTC.',
  ),
  sources: z.record(z.string().min(1), sourceEntry).default({}).describe('Sources by name or pattern.'),
  assets: z.record(z.string().min(1), assetEntry).describe('Assets by name.'),
});

export interface DeclaredSensor extends Omit<z.infer<typeof sensorEntry>, 'source' | 'channel'> {
  readonly asset: string;
  readonly sensor: string;
  readonly source: string;
  readonly channel: string;
}

export interface Site {
  readonly path: string;
  readonly timeZone?: string;
  readonly sources?: Readonly<Record<string, z.infer<typeof sourceEntry>>>;
  readonly sensors: readonly DeclaredSensor[];
  readonly unused: readonly Pick<DeclaredSensor, 'source' | 'channel'>[];
}

export function loadSite(path: string): Site {
  const file = readYaml(path, siteFile, 'input');
  const assets = Object.entries(file.assets);
  const sensors = assets.flatMap(([asset, { source = asset, sensors }]) =>
    Object.entries(sensors).map(([sensor, entry]) => ({ asset, sensor, source, channel: sensor, ...entry })),
  );
  const unused = assets.flatMap(([asset, { source = asset, unusedChannels }]) =>
    unusedChannels.map((channel) => ({ source, channel })),
  );
  const claims = new Map<string, DeclaredSensor>();
  for (const sensor of sensors) {
    const key = JSON.stringify([sensor.source, sensor.channel]);
    const rival = claims.get(key);
    if (rival) throw doublyClaimed(path, sensor.source, rival, sensor);
    claims.set(key, sensor);
  }
  return { path, timeZone: file.timeZone, sources: file.sources, sensors, unused };
}

/** By the source's own entry, or else the first pattern that fits it, or else the site's. */
export function timeZoneOf({ sources = {}, timeZone }: Site, source: string): string | undefined {
  const fitting = Object.entries(sources).find(([pattern, entry]) => entry.timeZone && fits(source, pattern));
  return sources[source]?.timeZone ?? fitting?.[1].timeZone ?? timeZone;
}

function fits(source: string, pattern: string): boolean {
  return pattern === source || picomatch.isMatch(source, pattern, { bash: true });
}

/** The sensor on a channel of a source, or null if the channel is unused. Any other channel is refused. */
export function sensorOn(site: Site, source: string, channel: string): DeclaredSensor | null {
  const matches = (claim: Site['unused'][number]): boolean =>
    claim.channel === channel && fits(source, claim.source);
  const [sensor, rival] = site.sensors.filter(matches);
  if (rival) throw doublyClaimed(site.path, source, sensor, rival);
  if (sensor || site.unused.some(matches)) return sensor ?? null;
  throw new CrackleError(
    'input',
    `${site.path} declares no sensor on channel ${channel} of the source "${source}". ` +
      "Add one, or list the channel in an asset's unusedChannels.",
  );
}

function doublyClaimed(path: string, source: string, ...rivals: DeclaredSensor[]): CrackleError {
  const [first, second] = rivals.map(({ asset, sensor }) => `assets.${asset}.sensors.${sensor}`);
  const channel = `channel ${rivals[0].channel} of the source "${source}"`;
  return new CrackleError(
    'input',
    `${path}: ${first} and ${second} both claim ${channel}. Give each its own.`,
  );
}
