/** Which frequencies mean which damage. That depends on the material and on the sensor, so it can be replaced. */
import { z } from 'zod';

const mode = z
  .strictObject({
    name: z.string().min(1).describe('The damage mechanism.'),
    fromHz: z.number().nonnegative().describe('Where its band starts.'),
    toHz: z.number().positive().describe('Where its band ends. This frequency lies outside it.'),
    severe: z
      .boolean()
      .default(false)
      .describe('States are ranked by their share of energy in the severe bands.'),
  })
  .refine(({ fromHz, toHz }) => fromHz < toHz, 'toHz must be above fromHz');

export const material = z.strictObject({
  name: z.string().min(1).describe('The material, as training prints it.'),
  floorHz: z.number().nonnegative().describe('An event that peaks below this is noise, unless it is loud.'),
  modes: z
    .array(mode)
    .refine(
      (modes) => modes.every((a) => modes.every((b) => a === b || a.toHz <= b.fromHz || b.toHz <= a.fromHz)),
      'the bands of two modes overlap',
    )
    .describe('The damage modes, each with its band and whether it is severe.'),
});

export type Material = z.infer<typeof material>;
type DamageMode = Material['modes'][number];

/** The paper's Table 1. Its section 3.3 counts everything past matrix cracking as advanced damage. */
export const CFRP: Material = {
  name: 'CFRP',
  floorHz: 100_000,
  modes: [
    { name: 'matrix cracking', fromHz: 100_000, toHz: 200_000, severe: false },
    { name: 'delamination', fromHz: 200_000, toHz: 250_000, severe: true },
    { name: 'debonding', fromHz: 250_000, toHz: 325_000, severe: true },
    { name: 'fibre breakage', fromHz: 325_000, toHz: 400_000, severe: true },
    { name: 'fibre pullout', fromHz: 400_000, toHz: 500_000, severe: true },
  ],
};

/** A material that `--material` and a topology's `profile` can name. */
export function materialNamed(name: string): Material | undefined {
  return name.toUpperCase() === CFRP.name ? CFRP : undefined;
}

export function isUnderFloor(material: Material | null, frequencyHz: number): boolean {
  return frequencyHz < (material?.floorHz ?? 0);
}

export function modeAt(material: Material | null, frequencyHz: number): DamageMode | undefined {
  return material?.modes.find(({ fromHz, toHz }) => fromHz <= frequencyHz && frequencyHz < toHz);
}
