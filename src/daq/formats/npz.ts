/** NumPy's .npz: a zip archive of .npy files. */
import { pipeline } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import { type Entry, openPromise } from 'yauzl';
import { messageOf } from '../../errors.ts';
import { fileBytes, READ_BYTES } from '../bytes.ts';
import { badInput, type OpenRecording } from '../recording.ts';
import { openArrayLayout, type StoredArray, type Variables } from './array-layout.ts';
import { openNpy } from './npy.ts';

const STORED = 0;
const MAX_ARRAYS = 65_535;

export const open: OpenRecording = async (path, options, reporter) => {
  const variables = await listArrays(path).catch((error) => {
    throw badInput(`it is cut short or is no .npz archive (${messageOf(error)}). Copy or save it again.`);
  });
  return openArrayLayout(variables, options, reporter);
};

async function listArrays(path: string): Promise<Variables> {
  const zip = await openPromise(path, { autoClose: false });
  try {
    if (zip.entryCount > MAX_ARRAYS) throw new Error(`it lists over ${MAX_ARRAYS} arrays`);
    const variables = new Map<string, () => Promise<StoredArray>>();
    for await (const entry of zip.eachEntry()) {
      const name = entry.fileName.replace(/\.npy$/, '');
      const { fileDataStart, fileName } = await zip.readLocalFileHeaderPromise(entry);
      // No checksum covers a name, and a damaged one would hide an optional array.
      if (!fileName.equals(entry.fileNameRaw)) throw new Error(`the name of ${name} is damaged`);
      variables.set(name, () => openNpy(name, () => entryBytes(path, entry, fileDataStart)));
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
  const chunks: AsyncIterable<Buffer> =
    entry.compressionMethod === STORED
      ? stored
      : pipeline(stored, createInflateRaw({ chunkSize: READ_BYTES / 4 }), () => {});
  let checksum = 0;
  try {
    for await (const chunk of chunks) {
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
    if (checksum !== entry.crc32) throw new Error('its checksum is wrong');
  } catch (error) {
    throw badInput(`${entry.fileName} is damaged (${messageOf(error)}). Copy or save the file again.`);
  }
}
