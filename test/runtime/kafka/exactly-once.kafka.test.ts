import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { silent } from '../../../src/reporter.ts';
import { freePort, startLocalBroker } from '../../../src/runtime/kafka/local-broker.ts';
import { scratchFolder } from '../../support/command-line.ts';
import { describeOnKafka, eventually, HAS_JARS, newNamespace } from '../../support/kafka.ts';
import { simulatedScenario } from '../../support/scenario.ts';

describeOnKafka('a worker gives the results of the embedded runner', () => {
  let scenario: Awaited<ReturnType<typeof simulatedScenario>>;
  beforeAll(async () => {
    scenario = await simulatedScenario();
    const { damage, ...perEvent } = scenario.expected;
    for (const records of Object.values(perEvent)) expect(records.length).toBeGreaterThan(500);
    expect(damage.at(-1).index).toBeGreaterThan(0);
  });

  const hasEvents = (worker) =>
    eventually(async () => expect(await worker.metric('crackle_transitions_total')).toBeGreaterThan(0));

  test('with a topic after every operator, and counts them in its metrics', async () => {
    const space = newNamespace();
    const [worker] = await Promise.all([
      space.startWorker(...scenario.models),
      space.publish(scenario.hits, scenario.coupon),
    ]);

    expect(await scenario.differencesIn(space)).toEqual([]);
    await eventually(async () => {
      for (const topic of ['events', 'states', 'transitions', 'diagnoses']) {
        expect(await worker.metric(`crackle_${topic}_total`)).toBe(scenario.expected[topic].length);
      }
      expect(await worker.metric('crackle_consumer_lag')).toBe(0);
    });
    const { probabilities } = scenario.expected.transitions.findLast(({ asset }) => asset === 'hits');
    expect(
      await worker.metric('crackle_transition_probability{asset="hits",sensor="1",from="0",to="1"}'),
    ).toBeCloseTo(probabilities[0][1]);
    expect((await fetch(`${worker.url}/readyz`)).status).toBe(200);
    expect(await worker.stop()).toBe(0);
  });

  test('across kill -9 in mid-stream, a clean stop, and a change to fused operators', async () => {
    const space = newNamespace();
    const fused = ['--topology', 'high-rate', ...scenario.models];
    const killed = await space.startWorker(...fused);
    const coupon = space.start('publish', scenario.coupon, '--pace', 0.5);
    const hits = space.start('publish', scenario.hits, '--pace', 0.5);
    await hasEvents(killed);
    await killed.stop('SIGKILL');
    expect((await space.exported('events')).length).toBeLessThan(scenario.expected.events.length);

    const stopped = await space.startWorker(...fused);
    await hasEvents(stopped);
    expect(await stopped.stop()).toBe(0);
    await space.startWorker(...scenario.models);

    expect(await Promise.all([coupon.exited, hits.exited])).toEqual([0, 0]);
    expect(await scenario.differencesIn(space)).toEqual([]);
  });

  test('when one that was frozen wakes up after another has taken over', async () => {
    const space = newNamespace();
    const zombie = await space.startWorker(...scenario.models);
    const publisher = space.start('publish', scenario.coupon, scenario.hits, '--pace');
    await hasEvents(zombie);
    zombie.signal('SIGSTOP');
    const successors = [
      await space.startWorker(...scenario.models, '--stage', 'signal'),
      await space.startWorker(...scenario.models, '--stage', 'states', 'diagnosis'),
    ];
    await hasEvents(successors[1]);
    zombie.signal('SIGCONT');
    await zombie.says(/starts again from its last commit/);

    expect(await publisher.exited).toBe(0);
    expect(await scenario.differencesIn(space)).toEqual([]);
  });

  test.skipIf(!HAS_JARS)('across kill -9 of the broker', async () => {
    const options = { port: await freePort(), data: scratchFolder(), reporter: silent };
    let broker = await startLocalBroker(options);
    onTestFinished(() => broker.stop('SIGKILL'));
    const space = newNamespace(broker.address);
    const worker = await space.startWorker(...scenario.models);
    const publisher = space.start('publish', scenario.coupon, scenario.hits, '--pace');
    await hasEvents(worker);
    await broker.stop('SIGKILL');
    await eventually(async () => expect((await fetch(`${worker.url}/readyz`)).status).toBe(503));
    expect((await fetch(`${worker.url}/healthz`)).status).toBe(200);
    broker = await startLocalBroker(options);

    expect(await publisher.exited).toBe(0);
    expect(await scenario.differencesIn(space)).toEqual([]);

    await broker.stop('SIGKILL');
    expect(await worker.stop()).toBe(0);
  });
});
