import { setTimeout as sleep } from 'node:timers/promises';
import {
  AttributeIds,
  constructEventFilter,
  DataType,
  MethodIds,
  MonitoringMode,
  ObjectTypeIds,
  ofType,
  TimestampsToReturn,
} from 'node-opcua';
import { expect, it, onTestFinished, vi } from 'vitest';
import { twoSessionsOn } from '../support/opcua.ts';
import { testPlant } from '../support/plant.ts';

const SERVER = 'i=2253';
const SITE = 'ns=2;s=Crackle';
const BLADE = `${SITE}/Assets/blade`;
const MARKERS = {
  [ObjectTypeIds.RefreshStartEventType]: 'start',
  [ObjectTypeIds.RefreshEndEventType]: 'end',
};
const FIELDS = ['EventId', 'EventType', 'SourceName', 'Message', 'ActiveState.Id', 'AckedState.Id'];

const world = testPlant();
world.judge();
world.judge({ asset: 'tower' });
const [session, stranger] = await twoSessionsOn(world);

async function subscribe(owner = session) {
  const subscription = await owner.createSubscription2({
    requestedPublishingInterval: 50,
    publishingEnabled: true,
  });
  onTestFinished(() => subscription.terminate());
  return subscription;
}

async function listen(subscription, nodeId, { where, queueSize = 100 } = {}) {
  const item = await subscription.monitor(
    { nodeId, attributeId: AttributeIds.EventNotifier },
    { queueSize, filter: constructEventFilter(FIELDS, where) },
    TimestampsToReturn.Both,
  );
  const events = [];
  item.on('changed', (fields) => {
    const [id, type, source, message, active, acked] = fields.map(({ value }) => value);
    events.push({ id, name: MARKERS[type.value] ?? source, message: message?.text, active, acked });
  });
  return { item, events, names: () => events.map(({ name }) => name) };
}

async function refresh(...ids) {
  const { statusCode } = await session.call({
    objectId: ObjectTypeIds.ConditionType,
    methodId: MethodIds[`ConditionType_ConditionRefresh${ids.length === 2 ? '2' : ''}`],
    inputArguments: ids.map((value) => ({ dataType: DataType.UInt32, value })),
  });
  return statusCode.name;
}

/** Waits for a number of events, and then for any that should not come. */
async function hearing({ events }, count) {
  await vi.waitUntil(() => events.length >= count, { timeout: 10_000 });
  await sleep(300);
}

it('refreshes each item of the one subscription, between a start and an end', async () => {
  const subscription = await subscribe();
  const [all, site, blade] = await Promise.all(
    [SERVER, SITE, BLADE].map((node) => listen(subscription, node)),
  );
  const others = [await listen(await subscribe(), SERVER), await listen(await subscribe(stranger), SERVER)];
  expect(await refresh(subscription.subscriptionId)).toBe('Good');
  await hearing(all, 4);

  expect(others.map(({ events }) => events)).toEqual([[], []]);
  expect([all.names(), site.names(), blade.names()]).toEqual([
    ['start', 'blade', 'tower', 'end'],
    ['start', 'blade', 'tower', 'end'],
    ['start', 'blade', 'end'],
  ]);
  expect(blade.events).toEqual(all.events.toSpliced(2, 1));
});

it('refreshes one item alone with ConditionRefresh2', async () => {
  const subscription = await subscribe();
  const [all, blade] = [await listen(subscription, SERVER), await listen(subscription, BLADE)];
  expect(await refresh(subscription.subscriptionId, blade.item.monitoredItemId)).toBe('Good');
  await hearing(blade, 1);
  expect([all.names(), blade.names()]).toEqual([[], ['start', 'blade', 'end']]);
});

it('filters the alarms of a refresh, but not its start and end, and leaves a disabled item out', async () => {
  const subscription = await subscribe();
  const alarms = await listen(subscription, BLADE, { where: ofType('AlarmConditionType') });
  const audits = await listen(subscription, SERVER, { where: ofType('AuditEventType') });
  const disabled = await listen(subscription, SERVER);
  await disabled.item.setMonitoringMode(MonitoringMode.Disabled);
  await refresh(subscription.subscriptionId);
  await disabled.item.setMonitoringMode(MonitoringMode.Reporting);
  await hearing(alarms, 1);
  expect([alarms.names(), audits.names(), disabled.names()]).toEqual([
    ['start', 'blade', 'end'],
    ['start', 'end'],
    [],
  ]);
});

it("refuses a subscription or item that is not the caller's, or has no events", async () => {
  const [own, foreign] = [await subscribe(), await subscribe(stranger)];
  const theirs = await listen(foreign, SERVER);
  const value = await own.monitor({ nodeId: `${SITE}/Quality` }, {}, TimestampsToReturn.Both);
  expect([
    await refresh(0),
    await refresh(0, 1),
    await refresh(foreign.subscriptionId),
    await refresh(foreign.subscriptionId, theirs.item.monitoredItemId),
    await refresh(own.subscriptionId),
    await refresh(own.subscriptionId, value.monitoredItemId),
    await refresh(own.subscriptionId, value.monitoredItemId + 1),
  ]).toEqual([
    ...['BadSubscriptionIdInvalid', 'BadSubscriptionIdInvalid', 'BadUserAccessDenied', 'BadUserAccessDenied'],
    ...['BadNothingToDo', 'BadMonitoredItemIdInvalid', 'BadMonitoredItemIdInvalid'],
  ]);
  await hearing(theirs, 0);
  expect(theirs.events).toEqual([]);
});

it.each([false, true])(
  'announces an alarm that is raised again while active (acknowledged: %s)',
  async (isAcknowledged) => {
    const subscription = await subscribe();
    const blade = await listen(subscription, BLADE);
    const acknowledge = async ({ id }) =>
      (await session.acknowledgeCondition(`${BLADE}/Alarms/drift/Condition`, id, 'seen')).name;
    world.raiseAgain('Bad.');
    await hearing(blade, 1);
    const [first] = blade.events;
    if (isAcknowledged) expect(await acknowledge(first)).toBe('Good');
    world.raiseAgain('Worse.');
    await hearing(blade, isAcknowledged ? 3 : 2);

    expect(blade.events).toMatchObject([
      { message: 'Bad.', active: true, acked: false },
      ...(isAcknowledged ? [{ message: 'Bad.', active: true, acked: true }] : []),
      { message: 'Worse.', active: true, acked: false },
    ]);
    const second = blade.events.at(-1);
    blade.events.length = 0;
    await refresh(subscription.subscriptionId);
    await hearing(blade, 1);
    expect(blade.events).toContainEqual(second);
    expect([await acknowledge(first), await acknowledge(second)]).toEqual(['BadEventIdUnknown', 'Good']);
  },
);

it.each([0, 1, 2])('loses no alarm of a burst to a client that asks for a queue of %i', async (queueSize) => {
  const subscription = await subscribe();
  const [made, changed] = [await listen(subscription, SITE, { queueSize }), await listen(subscription, SITE)];
  await changed.item.modify({ queueSize, filter: constructEventFilter(FIELDS) });
  const assets = ['a', 'b', 'c'].map((name) => name + queueSize);
  for (const asset of assets) world.judge({ asset });
  await hearing(made, 1);
  expect([made.names(), changed.names()]).toEqual([assets, assets]);
});

it('leaves an alarm that is back to normal out of a refresh', async () => {
  const subscription = await subscribe();
  world.judge({ asset: 'tower', active: false });
  const tower = await listen(subscription, `${SITE}/Assets/tower`);
  await refresh(subscription.subscriptionId);
  await world.sender.submit({ action: 'acknowledge', asset: 'tower', rule: 'drift', by: 'a', via: 'opcua' });
  await refresh(subscription.subscriptionId);
  await hearing(tower, 2);
  expect(tower.names()).toEqual(['start', 'tower', 'end', 'tower', 'start', 'end']);
});
