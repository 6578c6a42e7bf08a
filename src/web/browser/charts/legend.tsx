import type { ComponentChildren, JSX } from 'preact';
import { type Look, MARKERS } from './palette.ts';
import type { Layer } from './spec.ts';

type Entry = Pick<Layer, 'name' | 'shape' | 'colour'>;

export function Legend({ entries }: { entries: readonly Entry[] }): JSX.Element {
  return (
    <ul class="legend">
      {entries
        .filter(({ name }) => name)
        .map((entry, index) => (
          <li key={index}>
            <Swatch {...entry} />
            {entry.name}
          </li>
        ))}
    </ul>
  );
}

/** A state's name, after its marker. */
export function Named({ look, children }: { look: Look; children: ComponentChildren }): JSX.Element {
  return (
    <span class="named">
      <Swatch shape={look.marker} colour={look.colour} />
      <span>{children}</span>
    </span>
  );
}

function Swatch({ shape, colour }: Entry): JSX.Element {
  const isLine = shape === 'line' || shape === 'hairline' || shape === 'dashes';
  const path = isLine ? 'M-5 0h10' : MARKERS[shape === 'bars' || shape === 'area' ? 'square' : shape];
  return (
    <svg class="swatch" viewBox={shape === 'sensor' ? '-8 -8 16 16' : '-4 -4 8 8'} aria-hidden="true">
      <path
        d={path}
        fill={colour}
        opacity={shape === 'area' ? 0.25 : 1}
        stroke={isLine ? colour : undefined}
        stroke-dasharray={shape === 'dashes' ? '4 2' : undefined}
      />
    </svg>
  );
}
