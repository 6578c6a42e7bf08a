/** NumPy's .npz: a zip archive of .npy files. */
import { crc32, createInflateRaw } from 'node:zlib';
import { type Entry, openPromise } from 'yauzl';
import { messageOf } from '../../errors.ts';
import { fileBytes, inflated } from '../bytes.ts';
import { badInput, type OpenRecording } from '../recording.ts';
import { openArrayLayout } from './array-layout.ts';
import { openNpy } from './npy.ts';
import { MAX_VARIABLES, type StoredArray, type Variables } from './variables.ts';

const STORED = 0;

export const open: OpenRecording = async (path, options, reporter) => {
  const variables = await listArrays(path).catch((error) => {
    throw badInput(`it is cut short or is no .npz archive (${messageOf(error)}). Copy or save it again.`);
  });
  return openArrayLayout(variables, options, reporter);
};

async function listArrays(path: string): Promise<Variables> {
  const zip = await openPromise(path, { autoClose: false });
  try {
    if (zip.entryCount > MAX_VARIABLES) throw new Error(`it lists over ${MAX_VARIABLES} arrays`);
    const variables = new Map<string, () => Promise<StoredArray>>();
    for await (const entry of zip.eachEntry()) {
      const name = entry.fileName.replace(/\.npy$/, '');
      const { fileDataStart, fileName } = await zip.readLocalFileHeaderPromise(entry);
      // No checksum covers a name, and a damaged one would hide an optional array.
      if (!fileName.equals(entry.fileNameRaw)) throw new Error(`the name of ${name} is damaged`);
      variables.set(name, () =>
        openNpy(name, () => entryBytes(path, entry, fileDataStart), entry.uncompressedSize),
      );
    }
    return variables;
  } finally {
    zip.close();
  }
}

/** yauzl's own streams move 16 KB at a time and leave the checksum unchecked. */
async function* entryBytes(path: string, entry: Entry, start: number): AsyncGenerator<Buffer> {
  if (!entry.canDecodeFileData()) {
    throw badInput(
      `${entry.fileName} is encrypted or oddly compressed. Save it with numpy.savez_compressed.`,
    );
  }
  const stored = fileBytes(path, start, start + entry.compressedSize);
  const chunks =
    entry.compressionMethod === STORED ? stored : inflated(stored, createInflateRaw, entry.fileName);
  let checksum = 0;
  for await (const chunk of chunks) {
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (checksum !== entry.crc32)
    throw badInput(`${entry.fileName} is damaged (its checksum is wrong). Copy or save the file again.`);
}
