/** The shapes, bands and notes that uPlot leaves to its user. Lengths are in the canvas's pixels. */
import uPlot from 'uplot';
import { MARKERS, type Marker, MUTED } from './palette.ts';
import type { Bands, Layer, Note } from './spec.ts';

const FAMILY = 'system-ui, "Segoe UI", "Liberation Sans", sans-serif';
export const FONT = `12px ${FAMILY}`;
const NOTE_PX = 11;

export function pathsOf(plot: uPlot, { shape, x, y, base, onRight }: Layer): uPlot.Series.Paths {
  const across = x.map((value) => plot.valToPos(value, 'x', true));
  const up = (value: number | null | undefined): number =>
    plot.valToPos(value ?? 0, onRight ? 'right' : 'y', true);
  const fill = new Path2D();
  if (shape === 'area') {
    for (const [i, at] of across.entries()) fill.lineTo(at, up(y[i]));
    for (let i = x.length - 1; i >= 0; i--) fill.lineTo(across[i], up(base?.[i]));
  } else if (shape === 'bars') {
    const width = 0.85 * (x.length > 1 ? across[1] - across[0] : plot.bbox.width / 20);
    for (const [i, at] of across.entries())
      fill.rect(at - width / 2, up(y[i]), width, up(base?.[i]) - up(y[i]));
  } else {
    const marker = new Path2D(MARKERS[shape as Marker]);
    const size = uPlot.pxRatio * (x.length > 1000 ? 0.8 : 1);
    for (const [i, at] of across.entries()) {
      if (y[i] !== null) fill.addPath(marker, { a: size, d: size, e: at, f: up(y[i]) });
    }
  }
  const { left, top, width, height } = plot.bbox;
  const clip = new Path2D();
  const overhang = shape === 'bars' ? 0 : 4 * uPlot.pxRatio;
  clip.rect(left - overhang, top - overhang, width + 2 * overhang, height + 2 * overhang);
  return { fill, stroke: null, clip };
}

/** Names stand outside the plot, where no event can hide them. */
export function drawBands(plot: uPlot, bands: Bands | undefined): void {
  if (!bands) return;
  const { ctx, bbox } = plot;
  const ratio = uPlot.pxRatio;
  const { min = 0, max = 0 } = plot.scales[bands.along];
  withNoteFont(ctx, () => {
    for (const [index, { name, range }] of bands.stretches.entries()) {
      if (range[1] <= min || range[0] >= max) continue;
      const [from, to] = [Math.max(range[0], min), Math.min(range[1], max)].map((value) =>
        plot.valToPos(value, bands.along, true),
      );
      ctx.fillStyle = index % 2 === 0 ? '#eef1f4' : '#f8f9fa';
      if (bands.along === 'y') ctx.fillRect(bbox.left, to, bbox.width, from - to);
      else ctx.fillRect(from, bbox.top, to - from, bbox.height);
      ctx.fillStyle = MUTED;
      ctx.textAlign = bands.along === 'y' ? 'left' : 'center';
      if (bands.along === 'y')
        ctx.fillText(name, bbox.left + bbox.width + 6 * ratio, (from + to) / 2, 92 * ratio);
      // Neighbours take turns on two lines, as a name is often wider than its band.
      else ctx.fillText(name, (from + to) / 2, bbox.top - (index % 2 === 0 ? 8 : 21) * ratio);
    }
  });
}

export function drawNotes(plot: uPlot, notes: readonly Note[]): void {
  const { ctx, bbox } = plot;
  const ratio = uPlot.pxRatio;
  let freeFrom = -Infinity;
  withNoteFont(ctx, () => {
    for (const { text, colour, x, y } of notes) {
      const at = plot.valToPos(x, 'x', true);
      if (at < bbox.left || at > bbox.left + bbox.width) continue;
      ctx.fillStyle = colour;
      ctx.textAlign = 'center';
      if (y !== undefined) {
        ctx.fillText(text, at, plot.valToPos(y, 'y', true) - 14 * ratio);
        continue;
      }
      ctx.fillRect(at - ratio / 2, bbox.top, ratio, bbox.height);
      const halfWidth = ctx.measureText(text).width / 2;
      if (at - halfWidth < freeFrom) continue;
      ctx.fillText(text, at, bbox.top - 7 * ratio);
      freeFrom = at + halfWidth + 6 * ratio;
    }
  });
}

/** uPlot remembers the styles that it has set, so they must be as it left them. */
function withNoteFont(ctx: CanvasRenderingContext2D, draw: () => void): void {
  ctx.save();
  ctx.font = `${NOTE_PX * uPlot.pxRatio}px ${FAMILY}`;
  ctx.textBaseline = 'middle';
  draw();
  ctx.restore();
}
