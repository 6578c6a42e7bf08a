import type { Reader } from '../recording.ts';

export interface Format {
  /** In lower case, the usual one first. */
  readonly extensions: readonly string[];
  /** A reader and its libraries load only when a file needs them. */
  load(): Promise<Reader>;
}

export const RAW: Format = { extensions: ['.raw', '.bin', '.pcm'], load: () => import('./raw.ts') };

export const formats: readonly Format[] = [
  { extensions: ['.tradb', '.pridb'], load: () => import('./vallen.ts') },
  { extensions: ['.npz'], load: () => import('./npz.ts') },
  { extensions: ['.wav', '.wave', '.rf64', '.bwf'], load: () => import('./wav.ts') },
  RAW,
];
