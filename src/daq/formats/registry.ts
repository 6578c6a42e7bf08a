import type { OpenRecording } from '../recording.ts';

export interface Format {
  /** In lower case. */
  readonly extensions: readonly string[];
  /** A reader and its libraries load only when a file needs them. */
  load(): Promise<{ open: OpenRecording }>;
}

export const formats: readonly Format[] = [
  { extensions: ['.npz'], load: () => import('./npz.ts') },
  { extensions: ['.wav', '.wave', '.rf64', '.bwf'], load: () => import('./wav.ts') },
];
