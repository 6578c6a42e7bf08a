/** NI's scales, which turn stored values into volts. Each takes the output of another, or the stored value. */
import type { Property } from './tdms-metadata.ts';

export interface Scaling {
  /** Set when the scale only multiplies, so that the samples can stay as they are. */
  factor?: number;
  apply(value: number): number;
}

type Properties = ReadonlyMap<string, Property>;

const UNSCALED: Scaling = { factor: 1, apply: (value) => value };
const MAX_VALUES = 1 << 16;
const MAX_SCALES = 64;

/** From the properties of the channel, else of its group, else of the file. A text names a scale that is unknown. */
export function scalingOf(levels: readonly (Properties | undefined)[]): Scaling | string | undefined {
  for (const properties of levels) {
    if (!properties || properties.get('NI_Scaling_Status') === 'scaled') continue;
    const numbered = Array.from(properties.keys(), (name) =>
      Number(/^NI_Scale\[(\d+)\]_Scale_Type$/.exec(name)?.[1] ?? -1),
    );
    const last =
      Number(properties.get('NI_Number_Of_Scales') ?? numbered.reduce((a, b) => Math.max(a, b), -1) + 1) - 1;
    if (last >= 0) return last < MAX_SCALES ? scaleAt(properties, last) : 'too long';
  }
  return undefined;
}

function scaleAt(properties: Properties, index: number): Scaling | string {
  const type = properties.get(`NI_Scale[${index}]_Scale_Type`);
  // DAQmx's own first scale has no properties.
  if (type === undefined) return UNSCALED;
  const number = (name: string): number => Number(properties.get(`NI_Scale[${index}]_${type}_${name}`));
  const list = (name: string, usualSize = 0): number[] =>
    Array.from({ length: Math.min(number(`${name}_Size`) || usualSize, MAX_VALUES) }, (_, i) =>
      number(`${name}[${i}]`),
    );
  const source = number('Input_Source');
  const input = source >= 0 && source < index ? scaleAt(properties, source) : UNSCALED;
  if (typeof input === 'string' || type === 'AdvancedAPI') return input;
  if (type === 'Table') {
    const outputs = list('Scaled_Values');
    const points = list('Pre_Scaled_Values')
      .map((x, i) => [x, outputs[i]])
      .sort(([a], [b]) => a - b);
    return points.length > 0 && points.flat().every(Number.isFinite)
      ? { apply: (value) => interpolate(points, input.apply(value)) }
      : 'incomplete';
  }
  if (type !== 'Linear' && type !== 'Polynomial') return `${type}`;
  const terms = type === 'Linear' ? [number('Y_Intercept'), number('Slope')] : list('Coefficients', 4);
  if (!terms.every(Number.isFinite)) return 'incomplete';
  const multiplies =
    input.factor !== undefined && terms.every((term, power) => (power === 1 ? term > 0 : term === 0));
  return {
    factor: multiplies ? terms[1] * (input.factor ?? 1) : undefined,
    apply(value) {
      const x = input.apply(value);
      let sum = 0;
      for (let power = terms.length - 1; power >= 0; power--) sum = sum * x + terms[power];
      return sum;
    },
  };
}

function interpolate(points: number[][], x: number): number {
  const above = points.findIndex(([at]) => at >= x);
  if (above <= 0) return points[above === 0 ? 0 : points.length - 1][1];
  const [[x0, y0], [x1, y1]] = [points[above - 1], points[above]];
  return y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
}
