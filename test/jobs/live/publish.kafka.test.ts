import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { simulateCoupon } from '../../../src/daq/simulator/coupon.ts';
import { publishFolder } from '../../../src/jobs/live/publish-folder.ts';
import { samplesOf } from '../../../src/records/samples.ts';
import { silent } from '../../../src/reporter.ts';
import { encodeRecord } from '../../../src/runtime/codec.ts';
import { Edge } from '../../../src/runtime/edge-runner.ts';
import { freePort } from '../../../src/runtime/kafka/local-broker.ts';
import { loadTopology } from '../../../src/runtime/topology-file.ts';
import { startCrackle } from '../../support/background.ts';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../../support/command-line.ts';
import { drive, ofKind } from '../../support/drive.ts';
import { describeOnKafka, eventually, newNamespace, opened } from '../../support/kafka.ts';
import { recordsIn, saveWav } from '../../support/recordings.ts';
import { differences } from '../../support/same-records.ts';
import { ramp } from '../../support/watched-folder.ts';

const RAW = ['--name', 'blade', '--sample-rate', '1e6', '--volts-per-count', '1e-6'];

/** One second of a simulated sensor. */
async function second(seed) {
  const { source, truth } = simulateCoupon({ seed, durationS: 1, sensors: 1, fails: false });
  const bytes = bytesIn(await recordsIn(source));
  return { bytes, samples: samplesOf({ format: 'int16', samples: bytes }), hits: truth.hits.length };
}

const bytesIn = (records) => Buffer.concat(ofKind(records, 'waveform').map(({ signal }) => signal.samples));

async function startAway(namespace, ...args) {
  const away = ['--brokers', `127.0.0.1:${await freePort()}`, '--namespace', namespace];
  const publisher = startCrackle('publish', '--listen', 0, ...RAW, ...away, ...args);
  onTestFinished(() => publisher.stop('SIGKILL'));
  const [, port] = await publisher.says(/Waiting for samples at .*:(\d+)/);
  return { publisher, daq: connect(Number(port), '127.0.0.1').on('error', () => {}) };
}

describeOnKafka('publish', () => {
  test('standard input arrives whole, under the names of the site file', async () => {
    const kafka = newNamespace();
    const { bytes } = await second(1);
    const site = join(scratchFolder(), 'site.yaml');
    writeFileSync(site, 'assets:\n  turbine:\n    source: blade\n    sensors:\n      root: { channel: 1 }\n');
    const flags = ['-', ...RAW, '--site', site, '--spool', scratchFolder(), ...kafka.flags];
    const publishing = tryCrackle('publish', ...flags);
    publishing.stdin.end(bytes);
    expect(await publishing).toMatchObject({ code: 0 });

    const records = await kafka.allRecords('waveforms');
    expect(bytesIn(records).equals(bytes)).toBe(true);
    expect(records.at(-1)).toMatchObject({ kind: 'end', asset: 'turbine', sensor: 'root' });
    expect(await tryCrackle('publish', ...flags, '--channels', 2)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/declares no sensor on channel 2/),
    });
  });

  test('samples wait on disk while the broker is away, and what does not fit becomes a gap', async () => {
    const kafka = newNamespace();
    const { bytes } = await second(1);
    const spool = ['--spool', scratchFolder()];
    const { publisher, daq } = await startAway(kafka.namespace, ...spool, '--spool-mb', 1);
    daq.end(bytes);
    await publisher.says(/the spool is full/);
    await publisher.says(/Cannot reach a Kafka broker.*Records wait in/);
    expect(await publisher.stop()).toBe(0);

    const publishing = tryCrackle('publish', '-', ...RAW, ...spool, ...kafka.flags);
    publishing.stdin.end();
    expect(await publishing).toMatchObject({ code: 0 });
    const records = await kafka.allRecords('waveforms');
    const kept = bytesIn(records);
    const gap = ofKind(records, 'gap').at(-1);
    expect(kept.length).toBeGreaterThan(0.99e6);
    expect(kept.equals(bytes.subarray(0, kept.length))).toBe(true);
    expect(gap).toMatchObject({ reason: 'overflow', untilUs: records.at(-1).timeUs });
    expect(gap.untilUs - gap.timeUs).toBeGreaterThanOrEqual((bytes.length - kept.length) / 2);
    expect(readdirSync(spool[1])).toEqual([]);
  });

  test('a spool whose disk refuses it ends nothing, and the loss at a stop names it', async () => {
    const spool = scratchFolder();
    // A folder in the place of the draft fails each write, as a full disk does.
    mkdirSync(join(spool, 'draft'));
    const { publisher, daq } = await startAway('any', '--spool', spool);
    daq.end(Buffer.from(ramp(0).buffer));
    await publisher.says(/cannot be written.*Records wait in memory/);
    expect(await publisher.stop()).toBe(1);
    expect(publisher.output()).toContain(`not sent yet are lost. The spool ${spool} cannot be written`);
  });

  test('--detect sends the events of a TCP stream and no samples, and a second claim ends the first', async () => {
    const kafka = newNamespace();
    const { bytes, hits } = await second(2);
    const daq = createServer((socket) => daq.close() && socket.end(bytes));
    await once(daq.listen(0, '127.0.0.1'), 'listening');
    const start = (...source) =>
      kafka.start('publish', ...source, ...RAW, '--detect', '--spool', scratchFolder());
    const first = start('--connect', daq.address().port);
    await first.says(/Publishing blade/);
    await eventually(async () => expect((await kafka.allRecords('events')).at(-1).kind).toBe('end'));
    expect(await kafka.exported('events')).toHaveLength(hits);
    expect(await kafka.exported('waveforms')).toEqual([]);

    const [, port] = await first.says(/ECONNREFUSED .*:(\d+)/);
    await start('--listen', 0).says(/Publishing blade/);
    daq.listen(Number(port), '127.0.0.1');
    expect(await first.exited).toBe(1);
    expect(first.output()).toMatch(/Another publisher has claimed the source "blade"/);
  });

  test('a watched folder is sent once, although its publisher is killed', async () => {
    const kafka = newNamespace();
    const folder = scratchFolder();
    const files = await Promise.all([1, 2, 3, 4, 5, 6].map(second));
    for (const [i, { samples }] of files.entries()) await saveWav(join(folder, `${i}.wav`), [samples]);
    const start = () => kafka.start('publish', '--watch', folder, '--settle', 0.2);
    for (const afterMs of [300, 400]) {
      const doomed = start();
      await doomed.says(/Publishing/);
      await sleep(afterMs);
      await doomed.stop('SIGKILL');
    }
    const last = start();
    const all = Buffer.concat(files.map(({ bytes }) => bytes));
    await eventually(async () =>
      expect(bytesIn(await kafka.allRecords('waveforms')).length).toBeGreaterThanOrEqual(all.length),
    );
    expect(await last.stop()).toBe(0);
    expect(bytesIn(await kafka.allRecords('waveforms')).equals(all)).toBe(true);
  });

  test("--detect gives a file's events as the embedded runner does, and once if it is published twice", async () => {
    const kafka = newNamespace();
    const folder = scratchFolder();
    const file = await saveWav(join(folder, 'coupon.wav'), [(await second(3)).samples]);
    await crackle('run', '--input', file, '--out', folder);
    await kafka.publish(file, '--detect');
    expect(await kafka.publish(file, '--detect')).toMatch(/Published 0 /);
    const embedded = readJsonLines(join(folder, 'events.jsonl'));
    expect(embedded.length).toBeGreaterThan(20);
    expect(differences(await kafka.exported('events'), embedded)).toEqual([]);

    await kafka.publish(file, '--detect', '--name', 'other');
    const others = (await kafka.exported('events')).filter(({ asset }) => asset === 'other');
    expect(others).toHaveLength(embedded.length);
  });

  test('--detect takes a note of release 0.1.0 for the asset that it sent, and for no other', async () => {
    const kafka = newNamespace();
    const file = await saveWav(join(scratchFolder(), 'coupon.wav'), [(await second(3)).samples]);
    await kafka.publish(file, '--detect', '--partitions', 1);
    const sent = await kafka.allRecords('events');
    const { runId } = sent[0];
    const note = (name, value) => ({ key: JSON.stringify(['coupon.wav', name]), value });
    const count = encodeRecord({ kind: 'changelog', version: 1, state: Buffer.from(`${sent.length}`) });
    await (await opened(kafka.kafkajs.producer())).send({
      topic: `${kafka.namespace}.publishers`,
      messages: [note(`run ${runId} ["coupon","1"]`, null), note(`run ${runId}`, count)],
    });
    expect(await kafka.publish(file, '--detect')).toMatch(/Published 0 /);
    expect(await kafka.publish(file, '--detect', '--name', 'other')).toContain(`Published ${sent.length} `);
  });

  test('fifty recordings of one asset reach the detector once if they are published twice', async () => {
    const kafka = newNamespace();
    const folder = scratchFolder();
    for (let i = 0; i < 50; i++) await saveWav(join(folder, `${i}.wav`), [ramp(i)]);
    for (const _ of [1, 2]) await kafka.publish(folder, '--name', 'blade');
    const { output } = await drive({ fft: {} }, await kafka.allRecords('waveforms'));
    expect(bytesIn(ofKind(output, 'spectra').map((one) => ({ ...one, kind: 'waveform' })))).toHaveLength(
      50 * 2000,
    );
  });

  test("a run folder's events arrive once if they are published twice", async () => {
    const { publish, exported } = newNamespace();
    const [hits, out] = ['hits.npz', 'out'].map((name) => join(scratchFolder(), name));
    await crackle('simulate', '--out', hits, '--duration', 2);
    await crackle('run', '--input', hits, '--out', out);
    for (const _ of ['once', 'again']) await publish(out);
    const ids = (await exported('events')).map(({ eventId }) => eventId);
    expect(ids.length).toBeGreaterThan(10);
    expect(new Set(ids).size).toBe(ids.length);
  });

  test('of two publishers that are mapped to one sensor, one ends and the other sends each file once', async () => {
    const kafka = newNamespace();
    const [folder, copy] = [scratchFolder(), scratchFolder()];
    const site = join(scratchFolder(), 'site.yaml');
    writeFileSync(site, 'assets:\n  turbine:\n    source: hub-*\n    sensors:\n      root: { channel: 1 }\n');
    const start = (name, path) =>
      kafka.start('publish', '--watch', path, '--name', name, '--site', site, '--settle', 0.2);
    const arrived = (count) =>
      eventually(async () =>
        expect(bytesIn(await kafka.allRecords('waveforms')).length).toBeGreaterThanOrEqual(2000 * count),
      );
    const save = async (i) => {
      await saveWav(join(folder, `${i}.wav`), [ramp(1000 * i)]);
      cpSync(join(folder, `${i}.wav`), join(copy, `${i}.wav`));
    };
    const publishers = [start('hub-a', folder), start('hub-b', copy)];
    await Promise.all(publishers.map((one) => one.says(/Publishing/)));
    await save(0);
    await Promise.any(publishers.map((one) => one.says(/takes over sensors of hub-/)));
    await save(1);
    const ended = await Promise.race(
      publishers.map((one) => one.exited.then((code) => [code, one.output()])),
    );
    expect(ended).toEqual([1, expect.stringMatching(/has claimed the source "hub-." or one of its sensors/)]);
    await save(2);
    await arrived(3);

    // The one that ended comes back, as under a service manager.
    const loser = publishers.findIndex((one) => /has claimed the source/.test(one.output()));
    await publishers[1 - loser].stop();
    const again = loser === 0 ? start('hub-a', folder) : start('hub-b', copy);
    await save(3);
    await arrived(4);
    await again.stop();
    const records = await kafka.allRecords('waveforms');
    expect(bytesIn(records).equals(Buffer.from(ramp(0, 4000).buffer))).toBe(true);
    const { notices } = await drive({ fft: {} }, records);
    expect(Object.keys(notices).filter((notice) => notice !== 'new_run')).toEqual([]);
  });

  test('--detect loses no event of a watched file when it stops inside a burst', async () => {
    const kafka = newNamespace();
    const folder = scratchFolder();
    const { samples } = await second(4);
    const long = new Int16Array(5e6).map((_, i) => samples[i % samples.length]);
    // The first transaction ends after 8 MiB.
    for (let i = -300; i < 300; i++) long[2 ** 22 + i] = 30_000 * Math.sin(i);
    const file = await saveWav(join(folder, 'a.wav'), [long]);
    const out = scratchFolder();
    await crackle('run', '--input', file, '--out', out);
    const indices = (events) => events.map(({ eventId }) => eventId.split('/').at(-1));

    const { brokers, namespace } = kafka;
    const signal = AbortSignal.timeout(60_000);
    const publication = {
      brokers,
      namespace,
      folder,
      source: 'a',
      settleS: 0.1,
      input: {},
      signal,
      reporter: silent,
    };
    const { parcel } = Edge.prototype;
    const crash = vi
      .spyOn(Edge.prototype, 'parcel')
      .mockImplementationOnce(parcel)
      .mockRejectedValue(new Error('crash'));
    await expect(publishFolder({ ...publication, detectWith: await loadTopology() })).rejects.toThrow(
      'crash',
    );
    crash.mockRestore();

    kafka.start('publish', '--watch', folder, '--name', 'a', '--detect');
    await eventually(async () =>
      expect((await kafka.allRecords('events')).at(-1)).toMatchObject({ reason: 'pause' }),
    );
    expect(indices(await kafka.exported('events'))).toEqual(
      indices(readJsonLines(join(out, 'events.jsonl'))),
    );
  });
});
