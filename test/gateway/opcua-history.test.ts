import {
  AttributeIds,
  constructEventFilter,
  DataType,
  FilterOperator,
  HistoryReadRequest,
  LiteralOperand,
  ofType,
  ReadEventDetails,
  ReadRawModifiedDetails,
  SimpleAttributeOperand,
  TimestampsToReturn,
} from 'node-opcua';
import { afterAll, expect, it, vi } from 'vitest';
import { temporaryHistory } from '../../src/views/history/temporary.ts';
import { feed } from '../support/history.ts';
import { twoSessionsOn } from '../support/opcua.ts';
import { testPlant } from '../support/plant.ts';
import { damageRecord } from '../support/records.ts';

const SITE = 'ns=2;s=Crackle';
const BLADE = `${SITE}/Assets/blade`;
const INDEX = `${BLADE}/DamageIndex`;
const BUSY_INDEX = `${SITE}/Assets/tower/DamageIndex`;
const NONE = new Date(Date.UTC(1601, 0, 1));
/** So many minutes after 5:00. */
const at = (minutes) => (minutes === undefined ? NONE : new Date(Date.UTC(2026, 2, 3, 5, minutes)));

const { history, discard } = await temporaryHistory();
const source = { ready: vi.fn(async () => ({ history, isWhole: true })) };
const world = testPlant();
world.plant.on('alarm', (alarm) => feed(history, [alarm]));
const records = [
  // The times of the examples in Part 11, each with its minute as its value.
  ...[0, 2, 3, 5, 6].map((minute) => damageRecord(minute, { asset: 'blade', timeUs: at(minute) * 1000 })),
  ...Array.from({ length: 5200 }, (_, i) =>
    damageRecord(i, { asset: 'tower', timeUs: at(60) * 1000 + (i >> 1) + 1 }),
  ),
];
for (const view of [history, world.plant]) await view.apply({ topic: 'damage', records });
await history.commit();

afterAll(discard);
const [session, stranger] = await twoSessionsOn({ ...world, history: source });

async function ask(nodeId, historyReadDetails, { continuationPoint, by = session, ...options } = {}) {
  const request = {
    historyReadDetails,
    nodesToRead: [{ nodeId, continuationPoint }],
    timestampsToReturn: TimestampsToReturn.Both,
  };
  return (await by.historyRead(new HistoryReadRequest({ ...request, ...options }))).results[0];
}

async function pagesOf(nodeId, details, continuationPoint) {
  const result = await ask(nodeId, details, { continuationPoint });
  expect(result.statusCode.name).toMatch(/^Good/);
  const page = result.historyData.dataValues ?? result.historyData.events;
  return [
    page,
    ...(result.continuationPoint ? await pagesOf(nodeId, details, result.continuationPoint) : []),
  ];
}

function raw(start, end, numValuesPerNode = 0, returnBounds = false) {
  return new ReadRawModifiedDetails({
    startTime: at(start),
    endTime: at(end),
    numValuesPerNode,
    returnBounds,
    isReadModified: false,
  });
}

// A missing bound is shown as its minute with a question mark, and a continuation point as a bar.
it.each([
  [0, 5, 0, false, '0 2 3'],
  [0, 5, 0, true, '0 2 3 5'],
  [1, 4, 0, true, '0 2 3 5'],
  [5, 0, 0, false, '5 3 2'],
  [4, 1, 0, true, '5 3 2 0'],
  [-1, 7, 0, true, '-1? 0 2 3 5 6 7?'],
  [0, 5, 3, false, '0 2 3'],
  [0, 5, 3, true, '0 2 3|5'],
  [4, 1, 1, true, '5|3|2|0'],
  [1, 7, 3, false, '2 3 5|6'],
  [0, undefined, 3, false, '0 2 3'],
  [7, undefined, 6, true, '6 7?'],
  [undefined, 6, 3, false, '6 5 3'],
  [undefined, 6, 6, true, '6 5 3 2 0 0?'],
  [undefined, undefined, 2, false, '6 5'],
  [-12, -12, 0, false, ''],
  [-12, -12, 1, true, '-12?|0'],
  [0, 0, 0, false, '0'],
  [0, 0, 0, true, '0 2'],
  [1, 1, 0, true, '0 2'],
])('reads from %s to %s, %s at a time, with bounds %s: %s', async (start, end, count, bounds, expected) => {
  const textOf = ({ value, statusCode, sourceTimestamp }) =>
    statusCode.name === 'BadBoundNotFound'
      ? `${Math.round((sourceTimestamp - at(0)) / 60_000)}?`
      : value.value;
  const pages = await pagesOf(INDEX, raw(start, end, count, bounds));
  expect(pages.map((page) => page.map(textOf).join(' ')).join('|')).toBe(expected);
});

it('pages a long read by itself, and keeps the microseconds', async () => {
  const pages = await pagesOf(BUSY_INDEX, raw(60, 61));
  expect(pages.map(({ length }) => length)).toEqual([5000, 200]);
  expect(
    pages
      .flat()
      .map(({ value, sourceTimestamp, sourcePicoseconds }) => [
        value.value,
        (sourceTimestamp - at(60)) * 1000 + sourcePicoseconds / 1e6,
      ]),
  ).toEqual(Array.from({ length: 5200 }, (_, i) => [i, (i >> 1) + 1]));
});

it('takes a continuation point once, from its own session and node, and until it is released', async () => {
  const begin = async () => (await ask(INDEX, raw(0, 7, 1))).continuationPoint;
  const status = async (nodeId, options) => (await ask(nodeId, raw(0, 7, 1), options)).statusCode.name;
  const continuationPoint = await begin();
  expect(await status(INDEX, { continuationPoint, by: stranger })).toBe('BadContinuationPointInvalid');
  expect(await status(BUSY_INDEX, { continuationPoint })).toBe('BadContinuationPointInvalid');
  source.ready.mockResolvedValueOnce({ history, isWhole: false });
  expect(await status(INDEX, { continuationPoint })).toBe('BadDataUnavailable');
  expect(await status(INDEX, { continuationPoint })).toBe('Good');
  expect(await status(INDEX, { continuationPoint })).toBe('BadContinuationPointInvalid');
  const released = { continuationPoint: await begin() };
  expect(await status(INDEX, { ...released, releaseContinuationPoints: true })).toBe('Good');
  expect(await status(INDEX, released)).toBe('BadContinuationPointInvalid');
});

it('says which nodes have a history, and why it refuses a read', async () => {
  const attribute = async (nodeId, name) =>
    (await session.read({ nodeId, attributeId: AttributeIds[name] })).value.value;
  for (const [name, stored, other] of [
    ['Historizing', true, false],
    ['AccessLevel', 5, 1],
    ['UserAccessLevel', 5, 1],
  ])
    expect([await attribute(INDEX, name), await attribute(`${SITE}/Heartbeat`, name)]).toEqual([
      stored,
      other,
    ]);
  for (const nodeId of ['i=2253', SITE, BLADE]) expect(await attribute(nodeId, 'EventNotifier')).toBe(5);
  expect(await attribute('HistoryServerCapabilities_MaxReturnDataValues', 'Value')).toBe(5000);

  const status = async (...read) => (await ask(...read)).statusCode.name;
  expect(await status(INDEX, raw(20, 30))).toBe('GoodNoData');
  expect(await status(`${SITE}/None`, raw(0, 7))).toBe('BadNodeIdUnknown');
  for (const nodeId of [`${SITE}/Heartbeat`, BLADE])
    expect(await status(nodeId, raw(0, 7))).toBe('BadHistoryOperationUnsupported');
  expect(await status(INDEX, Object.assign(raw(0, 7), { isReadModified: true }))).toBe(
    'BadHistoryOperationUnsupported',
  );
  expect(await status(INDEX, raw(0, 7), { timestampsToReturn: TimestampsToReturn.Neither })).toBe(
    'BadTimestampsToReturnInvalid',
  );
  expect(await status(BLADE, new ReadEventDetails({ startTime: at(0), endTime: at(7) }))).toBe(
    'BadEventFilterInvalid',
  );
  await expect(ask(INDEX, raw(0, 7), { nodesToRead: Array(51).fill({ nodeId: INDEX }) })).rejects.toThrow(
    /BadTooManyOperations/,
  );
});

it('gives past alarms the fields that they had live, by asset and filter', async () => {
  const fields =
    `EventId EventType SourceNode SourceName Time Message Severity ConditionClassId ConditionClassName
    ConditionName BranchId Retain Quality Comment ClientUserId EnabledState EnabledState.Id ActiveState ActiveState.Id
    ActiveState.TrueState ActiveState.EffectiveDisplayName AckedState AckedState.Id SuppressedOrShelved MaxTimeShelved InputNode
    ShelvingState.CurrentState ShelvingState.CurrentState.Id NoSuchField ConditionId`.split(/\s+/);
  const textsOf = (variants) =>
    variants.map((variant, index) => `${fields[index]} ${variant} ${variant.value?.picoseconds}`);
  const subscription = await session.createSubscription2({
    requestedPublishingInterval: 50,
    publishingEnabled: true,
  });
  const item = await subscription.monitor(
    { nodeId: 'i=2253', attributeId: AttributeIds.EventNotifier },
    { filter: constructEventFilter(fields, ofType('AlarmConditionType')) },
    TimestampsToReturn.Both,
  );
  const live = [];
  item.on('changed', (variants) => live.push(textsOf(variants)));
  world.judge({ timeUs: at(1) * 1000 + 7 });
  world.judge({ asset: 'tower', priority: 'low', timeUs: at(2) * 1000 });
  const command = { asset: 'blade', rule: 'drift', by: 'ann', via: 'web' };
  await world.sender.submit({ ...command, action: 'acknowledge', comment: 'seen' });
  await world.sender.submit({ ...command, action: 'shelve', seconds: 60 });
  await history.commit();
  await vi.waitFor(() => expect(live).toHaveLength(4));

  const past = async (nodeId, where, times = { startTime: at(0), endTime: new Date(Date.now() + 1000) }) => {
    const details = new ReadEventDetails({
      ...times,
      numValuesPerNode: 1,
      filter: constructEventFilter(fields, where),
    });
    return (await pagesOf(nodeId, details)).flat().map(({ eventFields }) => textsOf(eventFields));
  };
  expect(await past('i=2253')).toEqual(live);
  expect(await past(SITE, ofType('ConditionType'))).toEqual(live);
  expect(await past(SITE, ofType('AuditEventType'))).toEqual([]);
  expect(await past(BLADE)).toEqual(live.toSpliced(1, 1));
  expect(await past(SITE, undefined, { startTime: at(2), endTime: at(0) })).toEqual([live[1], live[0]]);
  const severity = new SimpleAttributeOperand({ browsePath: ['Severity'], attributeId: AttributeIds.Value });
  const limit = new LiteralOperand({ value: { dataType: DataType.UInt16, value: 500 } });
  expect(
    await past(SITE, {
      elements: [{ filterOperator: FilterOperator.LessThan, filterOperands: [severity, limit] }],
    }),
  ).toEqual([live[1]]);
});
