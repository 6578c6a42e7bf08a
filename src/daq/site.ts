/** The site file: which channel of which source is which sensor of which asset. */
import picomatch from 'picomatch';
import { z } from 'zod';
import { CrackleError } from '../errors.ts';
import { readYaml } from '../yaml-file.ts';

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

const siteFile = z.strictObject({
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
  readonly sensors: readonly DeclaredSensor[];
  readonly unused: readonly Pick<DeclaredSensor, 'source' | 'channel'>[];
}

export function loadSite(path: string): Site {
  const assets = Object.entries(readYaml(path, siteFile, 'input').assets);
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
  return { path, sensors, unused };
}

/** The sensor on a channel of a source, or null if the channel is unused. Any other channel is refused. */
export function sensorOn(site: Site, source: string, channel: string): DeclaredSensor | null {
  const matches = (claim: Site['unused'][number]): boolean =>
    claim.channel === channel &&
    (claim.source === source || picomatch.isMatch(source, claim.source, { bash: true }));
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
