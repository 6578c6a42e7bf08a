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
export const BLUE = '#0072b2';

const GREYS = ['#8593a1', '#3d4a57', '#aab4be', '#66737f', '#161c22'];
const SEVERE = [VERMILION, '#8a3300', '#e69f00', '#521d00'];

/** SVG paths about the origin, each with about the same area. */
export const MARKERS = {
  circle: 'M-2.4 0a2.4 2.4 0 1 0 4.8 0a2.4 2.4 0 1 0-4.8 0',
  square: 'M-2.1-2.1h4.2v4.2h-4.2z',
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
  return categories.map(({ role }, index): Look => {
    const nth = categories.slice(0, index).filter((other) => other.role === role).length;
    const pick = <T>(choices: readonly T[]): T => choices[nth % choices.length];
    if (role === 'mild') return { colour: pick(GREYS), marker: pick(['circle', 'square', 'wedge']) };
    if (role === 'severe') return { colour: pick(SEVERE), marker: pick(['triangle', 'diamond']) };
    if (role === 'novel') return { colour: BLUE, marker: 'plus' };
    if (role === 'noise') return { colour: '#c5cbd2', marker: 'cross' };
    return { colour: categories[0].role === 'mild' ? '#dfe3e7' : GREYS[3], marker: 'circle' };
  });
}
