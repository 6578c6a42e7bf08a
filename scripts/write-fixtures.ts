/** Keeps this version's schemas, and small samples of all that it stores, for later versions to be tested on. */
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { encode } from 'cbor-x';
import { avroTypes } from '../src/records/avro-types.ts';
import { encodeRecord } from '../src/runtime/codec.ts';
import { scratchFolder } from '../test/support/command-line.ts';
import { FIXTURES, halves, resume } from '../test/support/release.ts';
import { trainModels } from '../test/support/scenario.ts';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const types = [...avroTypes.values()];
// One line a schema: these are for the decoder, and schemas/ has the ones for people.
writeFileSync(
  `schemas/history/${version}.jsonl`,
  types.map((type) => `${JSON.stringify(type.schema())}\n`).join(''),
);

const models = (await trainModels(scratchFolder())).map((folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))])),
);
const { saved } = await resume((await halves())[0], [], models);
const records = types.flatMap((type) =>
  [1, 2, 3].map(() => {
    const record = type.fromBuffer(type.toBuffer(type.random()));
    return { message: encodeRecord(record), json: JSON.stringify(record) };
  }),
);
mkdirSync(FIXTURES, { recursive: true });
writeFileSync(new URL(`${version}.cbor.gz`, FIXTURES), gzipSync(encode({ records, saved, models })));
