/** Draws a spec with uPlot. */
import uPlot from 'uplot';
import { dateTime, figure } from '../format.ts';
import { drawBands, drawNotes, FONT, pathsOf } from './canvas.ts';
import { GRID, MUTED } from './palette.ts';
import type { Axis, Layer, Range, Spec } from './spec.ts';

const GUTTER_PX = 100;
const DAY_S = 86_400;

/** Two specs of the same form can be drawn by the same plot. */
export function formOf({ x, y, right, layers }: Spec): string {
  const axes = [x, y, right].map((axis) => [axis?.label, axis?.scale]);
  return JSON.stringify([axes, layers.map(({ shape, colour }) => [shape, colour])]);
}

export function dataOf({ layers }: Spec): uPlot.AlignedData {
  // In mode 2 every series has its own x values, which uPlot's types do not express.
  return [null, ...layers.map(({ x, y }) => [x, y])] as unknown as uPlot.AlignedData;
}

/** `current` gives the latest spec, which must keep the form of the first. */
export function createPlot(parent: HTMLElement, current: () => Spec, onZoom?: (range: Range) => void): uPlot {
  const spec = current();
  const scale = (key: 'x' | 'y' | 'right'): uPlot.Scale => ({
    time: spec[key]?.scale === 'dates',
    distr: spec[key]?.scale === 'log' ? 3 : 1,
    range: (plot) => [...(spec.isMap ? mapRange(plot, current(), key) : rangeOf(current(), key))],
  });
  const zoom = (plot: uPlot): void => {
    const { left, width } = plot.select;
    if (width > 0) onZoom?.([plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x')]);
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  };
  const options: uPlot.Options = {
    mode: 2,
    width: parent.clientWidth,
    height: parent.clientHeight,
    padding: [spec.bands?.along === 'x' ? 30 : 14, spec.right ? 0 : spec.hasGutter ? GUTTER_PX : 16, 0, 0],
    legend: { show: false },
    cursor: {
      x: false,
      y: false,
      points: { show: false },
      dataIdx: () => null,
      drag: { x: onZoom !== undefined, y: false, setScale: false, dist: 8 },
    },
    scales: { x: scale('x'), y: scale('y'), right: scale('right') },
    axes: [
      { ...axisOf(spec.x), scale: 'x', size: 24, space: spec.x.scale === 'dates' ? 90 : 56 },
      { ...axisOf(spec.y), scale: 'y', size: 46, space: 28 },
      ...(spec.right ? [rightAxis(spec.right)] : []),
    ],
    series: [{}, ...spec.layers.map((layer, index) => seriesOf(layer, () => current().layers[index]))],
    hooks: {
      drawClear: [(plot) => drawBands(plot, current().bands)],
      draw: [(plot) => drawNotes(plot, current().notes ?? [])],
      setSelect: [zoom],
    },
  };
  return new uPlot(options, dataOf(spec), parent);
}

function axisOf({ label, scale }: Axis): uPlot.Axis {
  return {
    label,
    labelSize: 18,
    font: FONT,
    labelFont: FONT,
    stroke: MUTED,
    gap: 3,
    grid: { stroke: GRID, width: 1 },
    ticks: { stroke: GRID, width: 1, size: 4 },
    ...(scale === 'whole' && {
      incrs: [0, 1, 2, 3, 4, 5, 6, 7, 8].flatMap((n) => [1, 2, 5].map((m) => m * 10 ** n)),
    }),
    values: (_plot, ticks, _axis, _space, step) =>
      ticks.map((tick) =>
        tick === null ? '' : scale === 'dates' ? dateTick(tick, step) : numberTick(tick, step),
      ),
  };
}

function rightAxis(axis: Axis): uPlot.Axis {
  return {
    ...axisOf(axis),
    scale: 'right',
    side: 1,
    size: 58,
    labelSize: GUTTER_PX - 58,
    grid: { show: false },
  };
}

function numberTick(tick: number, step: number): string {
  if (step >= 1000 && Math.abs(tick) >= 1e5) return tick.toLocaleString('en-US', { notation: 'compact' });
  return Math.abs(tick) < 1e-4 ? figure(tick) : tick.toLocaleString('en-US', { maximumFractionDigits: 6 });
}

function dateTick(timeS: number, stepS: number): string {
  const text = dateTime(timeS);
  if (stepS >= DAY_S) return text.slice(0, 10);
  if (stepS >= 3600) return text.slice(5, 16);
  return text.slice(11) + (stepS >= 1 ? '' : (timeS % 1).toFixed(3).slice(1));
}

function seriesOf({ shape, colour, onRight }: Layer, current: () => Layer): uPlot.Series {
  const common = { facets: [{ scale: 'x' }, { scale: onRight ? 'right' : 'y' }], points: { show: false } };
  if (shape !== 'line' && shape !== 'hairline' && shape !== 'dashes') {
    const alpha = shape === 'area' ? 0.25 : shape === 'bars' ? 1 : 0.85;
    return { ...common, fill: colour, alpha, width: 0, paths: (plot) => pathsOf(plot, current()) };
  }
  const dash = shape === 'dashes' ? [5, 3].map((length) => length * uPlot.pxRatio) : undefined;
  const width = shape === 'hairline' ? 1 : 1.5;
  return { ...common, stroke: colour, width, dash, pxAlign: 0, paths: uPlot.paths.linear?.() };
}

function rangeOf(spec: Spec, key: 'x' | 'y' | 'right'): Range {
  const axis = spec[key];
  if (axis?.range) return axis.range;
  let [low, high] = axis?.fromZero ? [0, 0] : [Infinity, -Infinity];
  for (const layer of spec.layers) {
    if (key !== 'x' && (key === 'right') !== Boolean(layer.onRight)) continue;
    for (const value of key === 'x' ? layer.x : layer.y) {
      if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  if (low > high || (low === 0 && high === 0)) return [0, 1];
  if (axis?.scale === 'log') return [low / 1.2, high * 1.2];
  const margin = low === high ? 0.1 * Math.abs(high) : key === 'x' && !spec.isMap ? 0 : 0.08 * (high - low);
  return [axis?.fromZero && low === 0 ? 0 : low - margin, high + margin];
}

/** Widens whichever axis has room to spare. */
function mapRange({ width, height }: uPlot, spec: Spec, key: 'x' | 'y' | 'right'): Range {
  const [x, y] = [rangeOf(spec, 'x'), rangeOf(spec, 'y')];
  // Less the axes and padding. The plot's own box is not known yet when the scales are set.
  const [widthPx, heightPx] = [width - 80, height - 52];
  const perPixel = Math.max((x[1] - x[0]) / widthPx, (y[1] - y[0]) / heightPx);
  const [[from, to], pixels] = key === 'x' ? [x, widthPx] : [y, heightPx];
  return [(from + to - perPixel * pixels) / 2, (from + to + perPixel * pixels) / 2];
}
