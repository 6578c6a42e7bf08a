import type { JSX } from 'preact';
import type { ModelView } from '../../views.ts';
import { Chart } from '../charts/chart.tsx';
import { INK } from '../charts/palette.ts';
import type { Spec } from '../charts/spec.ts';

export function TrainingCurves({ curves }: Pick<ModelView, 'curves'>): JSX.Element[] {
  return Object.entries(curves).map(([name, y]) => {
    const spansDecades = Math.min(...y) > 0 && Math.max(...y) > 100 * Math.min(...y);
    const spec: Spec = {
      x: { label: 'Epoch', scale: 'whole' },
      y: { label: `Mean ${name} of the epoch`, scale: spansDecades ? 'log' : undefined },
      layers: [
        { shape: y.length > 1 ? 'line' : 'circle', colour: INK, x: y.map((_, epoch) => epoch + 1), y },
      ],
    };
    return <Chart key={name} title={`Training ${name}`} spec={spec} />;
  });
}
