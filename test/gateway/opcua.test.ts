import {
  AttributeIds,
  constructEventFilter,
  DataType,
  MessageSecurityMode,
  MethodIds,
  ObjectTypeIds,
  TimestampsToReturn,
  UserTokenType,
} from 'node-opcua';
import { afterAll, expect, it, vi } from 'vitest';
import { accessOn, serveOpcUa } from '../../src/gateway/opcua/server.ts';
import { Users } from '../../src/gateway/users.ts';
import { silent } from '../../src/reporter.ts';
import { scratchFolder } from '../support/command-line.ts';
import { clientWith } from '../support/opcua.ts';
import { testPlant } from '../support/plant.ts';

const BLADE = 'ns=2;s=Crackle/Assets/blade';
const CONDITION = `${BLADE}/Alarms/drift/Condition`;
const users = new Users([
  { name: 'shift-a', role: 'operator', password: 'a' },
  { name: 'office', role: 'viewer', password: 'b' },
]);
const world = testPlant();
const events = [];

const call = async (session, objectId, methodId, ...inputArguments) =>
  (await session.call({ objectId, methodId, inputArguments })).statusCode.name;
const acknowledge = (session, eventId) =>
  call(
    session,
    CONDITION,
    MethodIds.AcknowledgeableConditionType_Acknowledge,
    { dataType: DataType.ByteString, value: eventId },
    { dataType: DataType.LocalizedText, value: { text: 'seen' } },
  );
const nextEvent = () => vi.waitUntil(() => events.shift(), { timeout: 20_000 });

world.pass(1, () => world.hear('2:a/b'));
world.judge({ sensor: '2:a/b' });
const pki = scratchFolder();
const server = await serveOpcUa({ ...world, users, host: '127.0.0.1', port: 0, pki, reporter: silent });
const client = clientWith(pki);
await client.connect(server.url);
const logIn = (userName, password) =>
  client.createSession({ type: UserTokenType.UserName, userName, password });
const [operator, viewer] = [await logIn('shift-a', 'a'), await logIn('office', 'b')];
const subscription = await operator.createSubscription2({
  requestedPublishingInterval: 50,
  publishingEnabled: true,
});
const filter = constructEventFilter([
  'EventId',
  'ActiveState.Id',
  'AckedState.Id',
  'Retain',
  'SuppressedOrShelved',
]);
const item = await subscription.monitor(
  { nodeId: BLADE, attributeId: AttributeIds.EventNotifier },
  { queueSize: 100, filter },
  TimestampsToReturn.Both,
);
item.on('changed', (fields) => {
  const [id, active, acked, retain, shelved] = fields.map(({ value }) => value);
  events.push({ id, active, acked, retain, shelved });
});

afterAll(async () => {
  await client.disconnect();
  await server.close();
});

it('takes an alarm through its life, in the name of an operator alone', async () => {
  await call(operator, ObjectTypeIds.ConditionType, MethodIds.ConditionType_ConditionRefresh, {
    dataType: DataType.UInt32,
    value: subscription.subscriptionId,
  });
  const [start, first, end] = [await nextEvent(), await nextEvent(), await nextEvent()];
  expect([start.active, end.active]).toEqual([null, null]);
  expect(first).toMatchObject({ active: true, acked: false });
  world.judge({ active: false });
  expect(await nextEvent()).toMatchObject({ active: false, retain: true });
  world.judge();
  const second = await nextEvent();

  expect(await acknowledge(operator, first.id)).toBe('BadEventIdUnknown');
  expect(await acknowledge(viewer, second.id)).toBe('BadUserAccessDenied');
  expect(await acknowledge(operator, second.id)).toBe('Good');
  expect(await nextEvent()).toMatchObject({ active: true, acked: true, retain: true });
  expect(await acknowledge(operator, second.id)).toBe('BadConditionBranchAlreadyAcked');
  expect(world.commands).toMatchObject([{ by: 'shift-a', via: 'opcua', comment: 'seen' }]);

  const [{ nodeId: shelving }] = (await operator.browse(CONDITION)).references.filter(
    ({ browseName }) => browseName.name === 'ShelvingState',
  );
  const shelve = (session, value) =>
    call(session, shelving, MethodIds.ShelvedStateMachineType_TimedShelve, {
      dataType: DataType.Double,
      value,
    });
  expect([await shelve(viewer, 1000), await shelve(operator, 1e12)]).toEqual([
    'BadUserAccessDenied',
    'BadShelvingTimeOutOfRange',
  ]);
  expect(await shelve(operator, 60_000)).toBe('Good');
  expect(await nextEvent()).toMatchObject({ shelved: true });
  expect(await call(operator, shelving, MethodIds.ShelvedStateMachineType_Unshelve)).toBe('Good');
  expect(await nextEvent()).toMatchObject({ shelved: false, acked: false });
});

it('lets nobody switch an alarm off, or write over it', async () => {
  expect(await call(operator, CONDITION, MethodIds.ConditionType_Disable)).toBe('BadNotSupported');
  const nodes = [];
  for (let level = [BLADE]; level.length > 0; nodes.push(...level)) {
    const found = await viewer.browse(
      level.map((nodeId) => ({ nodeId, referenceTypeId: 'HierarchicalReferences', includeSubtypes: true })),
    );
    level = found.flatMap(({ references }) => references.map(({ nodeId }) => nodeId));
  }
  const targets = nodes.map((nodeId) => ({ nodeId, attributeId: AttributeIds.Value }));
  const values = await viewer.read(targets);
  const results = await viewer.write(
    targets.map((target, at) => ({ ...target, value: { value: values[at].value } })),
  );
  expect(results.length).toBeGreaterThan(100);
  expect(results.filter((status) => status.isGood())).toEqual([]);
});

it('inhibits an asset', async () => {
  const inhibit = (session, value) =>
    call(
      session,
      BLADE,
      `${BLADE}/Inhibit`,
      { dataType: DataType.Double, value },
      { dataType: DataType.String, value: 'rain' },
    );
  expect([await inhibit(viewer, 60), await inhibit(operator, Number.NaN)]).toEqual([
    'BadUserAccessDenied',
    'BadInvalidArgument',
  ]);
  expect(await inhibit(operator, 60)).toBe('Good');
  expect(world.plant.assets.get('blade').inhibit).toMatchObject({ by: 'shift-a', comment: 'rain' });
});

it("gives a dead sensor's values a bad status", async () => {
  const status = async () =>
    (await viewer.read({ nodeId: `${BLADE}/Sensors/2%3Aa%2Fb/EventRate`, attributeId: AttributeIds.Value }))
      .statusCode.name;
  expect(await status()).toBe('Good');
  world.pass(6);
  await expect.poll(status, { timeout: 20_000 }).toBe('BadNoCommunication');
});

it('demands encryption, a login and a trusted certificate off loopback', () => {
  expect(accessOn('0.0.0.0', users)).toMatchObject({
    securityModes: [MessageSecurityMode.SignAndEncrypt],
    allowAnonymous: false,
    trustsAnyClient: false,
  });
  expect(() => accessOn('0.0.0.0', new Users())).toThrow('needs a login');
});

it('locks an address out of every protocol after ten failed logins, and keeps its sessions', async () => {
  for (let tries = 0; tries < 10; tries++) await expect(logIn('office', 'a slip')).rejects.toThrow();
  await expect(logIn('office', 'b')).rejects.toThrow(/BadUserAccessDenied/);
  expect(['127.0.0.1', '192.0.2.1'].map((address) => users.isLockedOut(address))).toEqual([true, false]);
  expect((await viewer.read({ nodeId: `${BLADE}/Inhibited` })).statusCode.name).toBe('Good');
});
