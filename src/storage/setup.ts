import type { Coordinates } from '../models/source-position.ts';
import type { Material } from '../models/states/material.ts';
import { locate } from '../operators/locate.ts';
import { type LocateSettings, layoutOf } from '../operators/location/layout.ts';
import type { AnyOperator } from '../operators/operator.ts';

/** What the figures need from a topology, as plain data that a run's folder can keep. */
export interface Setup {
  /** The damage bands of a sensor that has no model. */
  readonly material: Material | null;
  readonly locate: LocateSettings | null;
}

export interface SensorPosition {
  readonly sensor: string;
  readonly at: Coordinates;
}

interface Declared {
  readonly profile?: Material;
  readonly nodes: readonly { operator: AnyOperator; settings: unknown }[];
}

export const NO_SETUP: Setup = { material: null, locate: null };

export function setupOf({ profile, nodes }: Declared): Setup {
  const settings = nodes.find(({ operator }) => operator === locate)?.settings as LocateSettings | undefined;
  return { material: profile ?? null, locate: settings ?? null };
}

export function positionsOf(setup: Setup, asset: string): SensorPosition[] {
  const positions =
    (setup.locate && layoutOf(asset, setup.locate)?.positions) ?? new Map<string, Coordinates>();
  return [...positions].map(([sensor, at]) => ({ sensor, at }));
}
