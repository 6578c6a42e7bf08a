/** Reads a topology from its YAML file, and checks all of it before anything runs. */
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, extname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { CrackleError, messageOf } from '../errors.ts';
import { material, materialNamed } from '../models/states/material.ts';
import type { AnyOperator } from '../operators/operator.ts';
import { builtInOperators } from '../operators/registry.ts';
import { budget } from '../operators/rules/budget.ts';
import { packageFile } from '../package-files.ts';
import { describeIssue, plainMessage, readYaml } from '../yaml-file.ts';
import { type Dataflow, type Declaration, refuse, wire } from './topology.ts';

const MAX_EXTENDS_DEPTH = 8;

// These names become parts of the names of topics, groups and files.
const name = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,47}$/, 'use up to 48 lower-case letters, digits and hyphens');

export const operatorEntry = z.looseObject({
  operator: z
    .string()
    .optional()
    .describe('A built-in operator, or the path of a module of yours. Default: the name.'),
  stage: name.optional().describe('Default: the stage of the operator that writes its input.'),
  reads: name.optional().describe('Default: the usual topic for the data that it reads.'),
  writes: name.optional().describe('Default: the usual topic for the data that it writes.'),
  optional: z
    .boolean()
    .optional()
    .describe('Leaves it out where nothing writes its input, which is otherwise an error.'),
});

export const topologyFile = z.strictObject({
  extends: z.string().optional().describe('A topology, by name or path, that this one changes.'),
  operators: z
    .record(
      name,
      z.preprocess((entry) => (entry === false ? null : (entry ?? {})), operatorEntry.nullable()),
    )
    .default({})
    .describe('Operators by name, each with its settings. `false` removes one that was inherited.'),
  profile: z
    .preprocess(
      (given) => (typeof given === 'string' ? (materialNamed(given) ?? given) : given),
      material.optional(),
    )
    .describe(
      "The material's damage modes, or `cfrp` for the autoencoder paper's. By default none is assumed.",
    ),
  budget: budget
    .optional()
    .describe("The site's false alarms, from which the statistical rules set their limits."),
  fuse: z.array(name).optional().describe('Topics to drop, so that their data passes in memory.'),
});

type TopologyFile = z.infer<typeof topologyFile>;
type Entry = z.infer<typeof operatorEntry>;

export interface Topology extends Dataflow, Omit<TopologyFile, 'extends' | 'operators' | 'fuse'> {
  readonly name: string;
}

/** Loads a shipped topology by its name, or any other by its path. */
export async function loadTopology(nameOrPath = 'composite'): Promise<Topology> {
  const path = locate(nameOrPath, '.');
  const { extends: _, operators, fuse, ...sections } = readWithBases(path, 0);
  try {
    const declarations: Declaration[] = [];
    for (const [name, entry] of Object.entries(operators)) {
      const inherited = (entry?.operator ?? name) === 'rule' && { budget: sections.budget };
      if (entry) declarations.push(await declare(name, { ...inherited, ...entry }));
    }
    if (declarations.length === 0)
      refuse('operators', 'there are none. List some, or add "extends: composite".');
    return { name: basename(path, extname(path)), ...sections, ...wire(declarations, fuse) };
  } catch (cause) {
    throw new CrackleError('topology', `${nameOrPath}: ${messageOf(cause)}`, { cause });
  }
}

function locate(nameOrPath: string, folder: string): string {
  const shipped = readdirSync(packageFile('topologies')).map((file) => basename(file, '.yaml'));
  if (shipped.includes(nameOrPath)) return packageFile(`topologies/${nameOrPath}.yaml`);
  const path = folder === '.' ? nameOrPath : resolve(folder, nameOrPath);
  if (existsSync(path)) return path;
  throw new CrackleError(
    'topology',
    `There is no topology "${path}". Give a YAML file or one of: ${shipped.join(', ')}.`,
  );
}

function readWithBases(path: string, depth: number): TopologyFile {
  if (depth > MAX_EXTENDS_DEPTH)
    refuse(path, `extends: over ${MAX_EXTENDS_DEPTH} files deep. Does it extend itself?`);
  const file = readYaml(path, topologyFile, 'topology');
  for (const entry of Object.values(file.operators)) {
    if (entry?.operator && extname(entry.operator)) entry.operator = resolve(dirname(path), entry.operator);
  }
  if (file.extends === undefined) return file;

  const base = readWithBases(locate(file.extends, dirname(path)), depth + 1);
  const operators = { ...base.operators };
  for (const [name, entry] of Object.entries(file.operators)) {
    if (!entry && !Object.hasOwn(operators, name))
      refuse(path, `operators.${name}: ${file.extends} has no such operator.`);
    operators[name] = entry && { ...operators[name], ...entry };
  }
  return { ...base, ...file, operators };
}

async function declare(name: string, entry: Entry): Promise<Declaration> {
  const { operator: type = name, stage, reads, writes, optional, ...given } = entry;
  const operator = await findOperator(type, `operators.${name}`);
  const settings = operator.settings.safeParse(given, { error: plainMessage });
  if (!settings.success) throw new Error(describeIssue(settings.error, ['operators', name]));
  return { name, operator, settings: settings.data, stage, reads, writes, optional };
}

async function findOperator(type: string, at: string): Promise<AnyOperator> {
  if (Object.hasOwn(builtInOperators, type)) return builtInOperators[type];
  if (!extname(type)) {
    const known = Object.keys(builtInOperators).join(', ');
    refuse(
      at,
      `there is no operator "${type}". Set "operator" to the path of a module or to one of: ${known}.`,
    );
  }
  const module: { default?: AnyOperator } = await import(pathToFileURL(type).href).catch((error: unknown) =>
    refuse(at, `${type} did not load: ${messageOf(error)}`),
  );
  return module.default?.process
    ? module.default
    : refuse(at, `${type} must export an operator as its default.`);
}
