import { extname } from 'node:path';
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
  { extensions: ['.dta'], load: () => import('./mistras.ts') },
  { extensions: ['.tdms'], load: () => import('./tdms.ts') },
  { extensions: ['.csv', '.txt', '.tsv', '.asc', '.lvm', '.dat'], load: () => import('./text.ts') },
  { extensions: ['.npz'], load: () => import('./npz.ts') },
  { extensions: ['.npy'], load: () => import('./npy.ts') },
  { extensions: ['.mat'], load: () => import('./mat.ts') },
  { extensions: ['.h5', '.hdf5', '.hdf', '.he5'], load: () => import('./hdf5.ts') },
  { extensions: ['.wav', '.wave', '.rf64', '.bwf'], load: () => import('./wav.ts') },
  RAW,
];

export function formatOf(path: string): Format | undefined {
  const extension = extname(path).toLowerCase();
  return formats.find(({ extensions }) => extensions.includes(extension));
}
