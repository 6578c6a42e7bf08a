/**
 * Greys for what is normal, and colour for what is not. The colours are Okabe and Ito's, which stay apart under
 * every common colour blindness, and each category has a shape of its own besides.
 */
import type { Category } from '../../views.ts';

export const INK = '#1d252d';
export const MUTED = '#566270';
export const FAINT = '#a9b2bc';
export const GRID = '#1d252d14';
export const VERMILION = '#d55e00';
export const ALARM_RED = '#b3261e';
export const BLUE = '#0072b2';

/** By how many states share them. The more severe a state, the darker it is. */
const GREYS = [['#7d8b99'], ['#8f9ba8', '#3d4a57'], ['#aab4be', '#6f7d8b', '#3d4a57', '#161c22', '#000']];
const ORANGES = [[VERMILION], [VERMILION, '#7a2d00'], ['#e69f00', VERMILION, '#7a2d00', '#3d1600']];

/** SVG paths about the origin, each with about the same area. */
export const MARKERS = {
  circle: 'M-2.4 0a2.4 2.4 0 1 0 4.8 0a2.4 2.4 0 1 0-4.8 0',
  square: 'M-2.1-2.1h4.2v4.2h-4.2z',
  dash: 'M-3.4-1.3h6.8v2.6h-6.8z',
  wedge: 'M0 3.4l-3-5.2h6z',
  triangle: 'M0-3.6l3.2 5.6h-6.4z',
  diamond: 'M0-3.2l3.2 3.2-3.2 3.2-3.2-3.2z',
  plus: 'M-.7-3h1.4v2.3h2.3v1.4h-2.3v2.3h-1.4v-2.3h-2.3v-1.4h2.3z',
  cross: 'M-2.6-1.8l.8-.8 1.8 1.8 1.8-1.8.8.8-1.8 1.8 1.8 1.8-.8.8-1.8-1.8-1.8 1.8-.8-.8 1.8-1.8z',
  sensor: 'M-6-6h12v12h-12zM-4-4v8h8v-8z',
} as const;

export type Marker = keyof typeof MARKERS;

export interface Look {
  readonly colour: string;
  readonly marker: Marker;
}

export function roleOf(rank: number, severeFrom: number | null): Category['role'] {
  return rank >= (severeFrom ?? Infinity) ? 'severe' : 'mild';
}

export function looksOf(categories: readonly Pick<Category, 'role'>[]): Look[] {
  return categories.map((category): Look => {
    const peers = categories.filter(({ role }) => role === category.role);
    const own = <T>(choices: readonly T[]): T => choices[peers.indexOf(category) % choices.length];
    const shade = (ramps: string[][]): string => own(ramps[Math.min(peers.length, ramps.length) - 1]);
    if (category.role === 'mild') return { colour: shade(GREYS), marker: own(['circle', 'square', 'dash']) };
    if (category.role === 'severe')
      return { colour: shade(ORANGES), marker: own(['triangle', 'diamond', 'wedge']) };
    if (category.role === 'novel') return { colour: BLUE, marker: 'plus' };
    if (category.role === 'noise') return { colour: '#c5cbd2', marker: 'cross' };
    // Where there are states, an event without one must not pass for the mildest.
    return { colour: categories[0].role === 'noise' ? MUTED : '#dfe3e7', marker: 'circle' };
  });
}
