import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { unpackModel } from '../../../src/models/folder.ts';
import { Promotions } from '../../../src/models/promotions.ts';
import { trainStatesModel } from '../../../src/models/states/train.ts';
import { silent } from '../../../src/reporter.ts';
import { LiveCatalog, TAKE_UP_MS } from '../../../src/runtime/models/live-catalog.ts';
import { drive } from '../../support/drive.ts';
import { resonantEvents } from '../../support/states.ts';

const [narrow, wide] = await Promise.all(
  [32, 48].map((bins) => trainStatesModel(resonantEvents(20, [110_000, 115_000], { bins }))),
);
const [narrowEvent, wideEvent] = [32, 48].flatMap((bins) => resonantEvents(1, [110_000], { bins }));

/** A catalog over a log that the test appends to. */
function worker() {
  const [promotions, stored, unread, warnings] = [new Promotions(), new Map(), [], []];
  const registry = {
    promotions,
    folder: (id) => unpackModel(id, (name) => stored.get(id)?.get(name)),
    catchUp: async () => unread.splice(0).map((entry) => promotions.add(entry)).length > 0,
  };
  const catalog = new LiveCatalog(registry, [], { ...silent, warn: (message) => warnings.push(message) });
  return {
    catalog,
    warnings,
    promote({ id, files }) {
      stored.set(id, files);
      unread.push({ action: 'promote', task: 'states', modelId: id, assets: null, timeUs: 0 });
    },
    async encode(...events) {
      await catalog.refresh(events);
      return drive({ encode: {} }, events, { catalog });
    },
  };
}

const stamps = ({ output }) => output.map(({ modelId }) => modelId);

it('takes up a promotion, and keeps the model before it for a sensor that it does not fit', async () => {
  const { promote, encode } = worker();
  promote(narrow);
  expect(stamps(await encode(wideEvent))).toEqual([narrow.id]);
  promote(wide);
  await sleep(TAKE_UP_MS + 5);
  const result = await encode(wideEvent, narrowEvent);
  expect(stamps(result)).toEqual([wide.id, narrow.id]);
  expect(result).toMatchObject({ rejected: [], notices: { earlier_model: 1 } });
});

it('refuses a damaged model, and keeps the one before it', async () => {
  const { promote, encode, warnings } = worker();
  promote(narrow);
  promote({ id: wide.id, files: new Map(wide.files).set('autoencoder.onnx', Buffer.from('x')) });
  expect(stamps(await encode(wideEvent))).toEqual([narrow.id]);
  expect(warnings).toEqual([expect.stringMatching(/refused.*autoencoder.onnx has changed/)]);
});

it('finds a stamp from a worker that saw the promotion first', async () => {
  const [fast, slow] = [worker(), worker()];
  await slow.encode(wideEvent);
  for (const { promote } of [fast, slow]) promote(wide);
  const { output: latents } = await fast.encode(wideEvent);
  await slow.catalog.refresh(latents);
  expect(stamps(await drive({ assign: {} }, latents, { catalog: slow.catalog }))).toEqual([wide.id]);
});
