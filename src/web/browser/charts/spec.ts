/** A figure as data. Only plot.ts knows how the plotting library draws it. */
import type { Values } from '../../views.ts';
import type { Marker } from './palette.ts';

export type Range = readonly [from: number, to: number];

export interface Axis {
  /** With the unit. */
  readonly label: string;
  /** By default, what the layers need. */
  readonly range?: Range;
  readonly fromZero?: boolean;
  readonly scale?: 'dates' | 'whole' | 'log';
}

export interface Layer {
  /** Bars and areas reach from `base` to `y`. */
  readonly shape: Marker | 'line' | 'hairline' | 'dashes' | 'bars' | 'area';
  readonly colour: string;
  /** A layer with a name is in the legend. */
  readonly name?: string;
  readonly x: readonly number[];
  readonly y: Values;
  readonly base?: Values;
  readonly onRight?: boolean;
}

/** Named stretches of an axis, shaded behind the layers. */
export interface Bands {
  readonly along: 'x' | 'y';
  readonly stretches: readonly { name: string; range: Range }[];
}

/** A label at a point, or at the top of an upright line if it has no y. */
export interface Note {
  readonly text: string;
  readonly colour: string;
  readonly x: number;
  readonly y?: number;
}

export interface Spec {
  readonly x: Axis;
  readonly y: Axis;
  readonly right?: Axis;
  readonly layers: readonly Layer[];
  readonly bands?: Bands;
  readonly notes?: readonly Note[];
  /** Leaves room on the right, so that figures above one another have their x axes in line. */
  readonly hasGutter?: boolean;
  /** A unit is as long on y as on x. */
  readonly isMap?: boolean;
}
