/** MATLAB's .mat, whose version 7.3 is HDF5. */
import { bytesAt } from '../file-window.ts';
import { badInput, type OpenRecording } from '../recording.ts';
import { openArrayLayout } from './array-layout.ts';
import { listMat5 } from './mat5.ts';

export const open: OpenRecording = async (path, options, reporter, parts) => {
  const header = bytesAt(path, 0, 128).toString('latin1');
  const version = header.slice(124);
  if (version === '\0\x02IM' || header.startsWith('\x89HDF'))
    return (await import('./hdf5.ts')).open(path, options, reporter, parts);
  if (version !== '\0\x01IM' && version !== '\x01\0MI') {
    throw badInput(
      "it is no MATLAB file of version 5 to 7.3. If it is older, save it again with save(..., '-v7').",
    );
  }
  return openArrayLayout(await listMat5(path, version.endsWith('MI'), reporter), options, reporter);
};
