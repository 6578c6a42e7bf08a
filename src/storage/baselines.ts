/** The file in which the baselines of rules are saved. */
import { writeFileSync } from 'node:fs';
import { z } from 'zod';
import { CrackleError } from '../errors.ts';
import type { CommandRequest } from '../records/commands.ts';
import type { Condition } from '../records/generated.ts';
import { readYaml } from '../yaml-file.ts';
import { writeWhole } from './whole-output.ts';

export const BASELINES_ENDING = '.baselines.json';

const baselinesFile = z.strictObject({
  formatVersion: z.literal(1),
  baselines: z.array(
    z.strictObject({
      asset: z.string(),
      sensor: z.string(),
      rule: z.string(),
      baseline: z.strictObject({ modelId: z.string().nullable(), values: z.array(z.number()) }),
    }),
  ),
});

/** Saves the baselines that these conditions carry, and gives their number. */
export async function saveBaselines(
  conditions: readonly Condition[],
  out: string,
  force?: boolean,
): Promise<number> {
  if (!out.endsWith(BASELINES_ENDING)) {
    throw new CrackleError(
      'usage',
      `Give ${out} a name that ends in ${BASELINES_ENDING}, so that \`run\` knows it.`,
    );
  }
  const lines = conditions.flatMap(({ asset, sensor, rule, learnedBaseline: baseline }) =>
    baseline ? [`  ${JSON.stringify({ asset, sensor, rule, baseline })}`] : [],
  );
  if (lines.length === 0)
    throw new CrackleError('usage', 'No rule has learned a baseline yet. See `crackle alarms rules`.');
  const text = `{"formatVersion": 1, "baselines": [\n${lines.join(',\n')}\n]}\n`;
  await writeWhole(out, { force }, async (draft) => writeFileSync(draft, text));
  return lines.length;
}

export function loadRequests(path: string, by: string): CommandRequest[] {
  const { baselines } = readYaml(path, baselinesFile, 'input');
  return baselines.map((entry) => ({ ...entry, action: 'load', by, via: 'file' }));
}
