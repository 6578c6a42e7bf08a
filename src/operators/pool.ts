import { z } from 'zod';
import { indexOfLargest, softmax } from '../models/classifier/inference.ts';
import { commandError } from '../records/commands.ts';
import type { Command, Diagnosis, PooledStage } from '../records/generated.ts';
import { originOf } from '../records/stream.ts';
import { type Context, defineOperator, flatMapData } from './operator.ts';

/** No event counts a class as less likely than this, so that one odd event cannot outvote all the others. */
const LEAST_PROBABILITY = 1e-4;

const settings = z.strictObject({
  window: z.int().min(1).max(1000).default(30).describe('Events in the sliding window.'),
  correlation: z
    .number()
    .min(0)
    .max(1)
    .default(0.1)
    .describe(
      "How far a sensor's diagnoses err together, from 0 (independent) to 1 (many say no more than one). It moves the probability, never the stage.",
    ),
});

type Settings = z.infer<typeof settings>;

interface Asset {
  /** Those that have windows, for a reset to find. */
  readonly sensors: string[];
}

interface Window {
  readonly modelId: string;
  readonly labels: string[];
  /** For each event, oldest first, the logarithm of each label's probability. */
  readonly rows: number[][];
}

/** A sensor's windows, by task. */
type Windows = Map<string, Window>;

type PoolContext = Context<Settings, Windows, Asset>;

export const pool = defineOperator<'diagnosis', 'stage', Settings, Windows, Asset>({
  description:
    "Pools each sensor's latest diagnoses into a stage with its probability, for every task. Idle without a classifier.",
  reads: 'diagnosis',
  writes: 'stage',
  settings,
  stateVersion: 1,

  process: (records, context) =>
    flatMapData<Diagnosis, PooledStage>(records, (diagnosis) => {
      if (context.isInhibited(diagnosis)) return [];
      const asset = assetOf(diagnosis, context);
      if (!asset.sensors.includes(diagnosis.sensor)) asset.sensors.push(diagnosis.sensor);
      return [stageOf(slide(diagnosis, context), diagnosis, context.settings)];
    }),

  obey(command, context) {
    if (commandError(command)) return [command];
    for (const sensor of assetOf(command, context).sensors) {
      if (resetsStage(command, sensor)) context.bySensor.delete({ asset: command.asset, sensor });
    }
    return [command];
  },
});

/** A reset that names a rule is for that rule alone. */
export function resetsStage(command: Command, sensor: string): boolean {
  return command.action === 'reset' && command.rule === null && (command.sensor ?? sensor) === sensor;
}

function assetOf(record: { asset: string }, { byAsset }: PoolContext): Asset {
  const asset = byAsset.get(record) ?? { sensors: [] };
  byAsset.set(record, asset);
  return asset;
}

/** Adds a diagnosis to its window. A new run keeps the window, as a structure does not heal between runs. */
function slide(diagnosis: Diagnosis, { settings, bySensor }: PoolContext): Window {
  const { task, modelId, probabilities } = diagnosis;
  const windows: Windows = bySensor.get(diagnosis) ?? new Map();
  const saved = windows.get(task);
  const window =
    saved?.modelId === modelId ? saved : { modelId, labels: Object.keys(probabilities), rows: [] };
  window.rows.push(window.labels.map((label) => Math.log(Math.max(probabilities[label], LEAST_PROBABILITY))));
  window.rows.splice(0, window.rows.length - settings.window);
  bySensor.set(diagnosis, windows.set(task, window));
  return window;
}

/**
 * Independent events would multiply their probabilities, and thirty would be sure of anything. But a sensor's events
 * share its coupling and their source, so n of them count as n / (1 + (n − 1) × correlation): Kish's design effect.
 */
function stageOf({ labels, rows }: Window, diagnosis: Diagnosis, { correlation }: Settings): PooledStage {
  const { eventId, modelId, task } = diagnosis;
  const sums = labels.map((_, i) => rows.reduce((sum, row) => sum + row[i], 0));
  const probabilities = softmax(sums, 1 + (rows.length - 1) * correlation);
  const best = indexOfLargest(probabilities);
  return {
    kind: 'stage',
    ...originOf(diagnosis),
    eventId,
    modelId,
    task,
    label: labels[best],
    probability: probabilities[best],
    probabilities: Object.fromEntries(labels.map((label, i) => [label, probabilities[i]])),
    events: rows.length,
  };
}
