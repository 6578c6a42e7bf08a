/** A plant with no Kafka: its commands go straight through the lifecycle function. */
import { CommandSender } from '../../src/gateway/command-sender.ts';
import { Health } from '../../src/gateway/health.ts';
import { nextAlarm } from '../../src/models/alarm-lifecycle.ts';
import { progressAt } from '../../src/records/progress.ts';
import { isHealthRule } from '../../src/views/current/health-rules.ts';
import { Plant } from '../../src/views/current/plant.ts';
import { readingsOf } from '../../src/views/current/readings.ts';
import { subjectNamed } from '../../src/views/current/subjects.ts';
import { stateRecord } from './records.ts';

const reason = {
  message: 'Too many severe events.',
  value: 1,
  baseline: 0,
  limit: null,
  unit: '',
  modelId: null,
  eventIds: [],
};

export function conditionRecord(fields = {}) {
  const rule = { rule: 'drift', priority: 'high', active: true, status: 'armed', learned: 0, needed: 0 };
  return {
    kind: 'condition',
    asset: 'blade',
    sensor: '1',
    timeUs: 0,
    ...rule,
    reason,
    learnedBaseline: null,
    ...fields,
  };
}

export function testPlant(setting = {}) {
  const plant = new Plant();
  const health = new Health(plant, { silentSeconds: 5, ...setting });
  const commands = [];
  const changes = [];
  const change = (input) => {
    const alarm = nextAlarm(plant.viewOf(input.asset)?.alarms.get(input.rule), input);
    if (alarm) plant.add('alarms', alarm);
  };
  const sender = new CommandSender(plant, async (command) => {
    commands.push(command);
    plant.add('conditions', command);
    if (!isHealthRule(command.rule)) change(command);
  });
  plant.on('alarm', ({ rule, change }) => changes.push(`${rule} ${change}`));

  const world = {
    ...{ plant, sender, commands, changes },
    nowMs: Date.now(),
    hear(sensor = '1', fields = {}) {
      const origin = { asset: 'blade', sensor, runId: 'run', timeUs: world.nowMs * 1000 };
      plant.add('events', { ...progressAt(origin), ...fields }, world.nowMs);
    },
    /** Lets time pass. `each` is called every half second, and may give the state of the pipeline. */
    pass(seconds, each = () => {}) {
      for (let step = 0; step < 2 * seconds; step++) {
        world.nowMs += 500;
        health.check(world.nowMs, each());
      }
    },
    judge(fields = {}) {
      plant.add('conditions', conditionRecord(fields));
      change(conditionRecord(fields));
    },
    /** The blade's active alarm is raised again, with no return between. */
    raiseAgain(message) {
      const standing = plant.viewOf('blade').alarms.get('drift');
      const worse = conditionRecord({ reason: { ...reason, message } });
      plant.add('alarms', nextAlarm({ ...standing, active: false }, worse));
    },
    /** A sensor in state 1 of 2, with these transitions in its window. */
    chain(sensor, counts, fields = {}) {
      const state = stateRecord({ asset: 'blade', sensor, state: 1, stateName: 'severe', ...fields });
      const probabilities = counts.map((row) => row.map((count) => count / row.reduce((a, b) => a + b)));
      plant.add('states', state);
      plant.add('transitions', {
        ...state,
        kind: 'transition',
        from: 0,
        to: 1,
        counts,
        probabilities,
        forecast: [0.75, 0.25],
      });
    },
    read: (path, ...names) =>
      readingsOf(subjectNamed(plant, names), world.nowMs).find((reading) => reading.path === path),
  };
  return world;
}
