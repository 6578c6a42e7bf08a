import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type uPlot from 'uplot';
import { Legend } from './legend.tsx';
import { Picker, type Targets } from './picker.tsx';
import { createPlot, dataOf, formOf } from './plot.ts';
import type { Range, Spec } from './spec.ts';

interface FigureProps {
  title: string;
  /** What the reader must know to read it rightly. */
  note?: string;
  legend?: ComponentChildren;
  children?: ComponentChildren;
}

export function Figure({ title, note, legend, children }: FigureProps): JSX.Element {
  return (
    <figure class="card">
      <figcaption>
        <h3>{title}</h3>
        {legend}
      </figcaption>
      {children}
      {note && <p class="note">{note}</p>}
    </figure>
  );
}

interface ChartProps extends FigureProps {
  spec: Spec;
  size?: 'low' | 'tall';
  targets?: Targets;
  /** Hears of a drag along x. */
  onZoom?(range: Range): void;
}

export function Chart({ title, note, spec, size, targets, onZoom, children }: ChartProps): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const latest = useRef(spec);
  const [plot, setPlot] = useState<uPlot>();
  const drawn = useRef<uPlot>(null);
  latest.current = spec;

  useLayoutEffect(() => {
    const parent = holder.current as HTMLDivElement;
    const made = createPlot(parent, () => latest.current, onZoom);
    const resizing = new ResizeObserver(() => {
      // On paper the canvas is scaled as a picture.
      if (parent.clientWidth === made.width || matchMedia('print').matches) return;
      made.setSize({ width: parent.clientWidth, height: parent.clientHeight });
      made.setData(dataOf(latest.current));
    });
    resizing.observe(parent);
    drawn.current = made;
    setPlot(made);
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, [formOf(spec)]);
  useLayoutEffect(() => drawn.current?.setData(dataOf(spec)), [spec]);

  return (
    <Figure title={title} note={note} legend={<Legend entries={spec.layers} />}>
      <Picker title={title} plot={plot} targets={targets}>
        <div
          ref={holder}
          class={`plot ${size ?? ''}`}
          role="img"
          aria-label={`${spec.y.label} against ${spec.x.label}`}
        />
      </Picker>
      {children}
    </Figure>
  );
}
