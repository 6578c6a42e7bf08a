import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Alarm } from '../../../records/generated.ts';
import { AlarmDialog, Badge, placeOf, stateOf } from '../figures/alarm.tsx';
import { Dialog } from '../figures/dialog.tsx';
import { number, Table, text } from '../figures/table.tsx';
import { duration, eventTime } from '../format.ts';
import { loadEvent, post } from './api.ts';
import { Form } from './form.tsx';
import { linkTo } from './route.ts';

const SHELF_HOURS = [0.25, 1, 8, 24];

const waits = ({ state }: Alarm): boolean => state === 'unacknowledged' || state === 'returned';

/** How many alarms of each priority there are, shelved ones aside. */
export function AlarmCounts({ alarms }: { alarms: readonly Alarm[] }): JSX.Element {
  return (
    <span class="alarm-counts">
      {(['high', 'medium', 'low'] as const).map((priority) => {
        const own = alarms.filter((alarm) => alarm.priority === priority && alarm.state !== 'shelved');
        return (
          own.length > 0 && (
            <Badge
              key={priority}
              priority={priority}
              isUrgent={own.some(({ state }) => state === 'unacknowledged')}
            >
              {own.length} {priority}
            </Badge>
          )
        );
      })}
    </span>
  );
}

export function AlarmList({
  alarms,
  mayOperate,
}: {
  alarms: readonly Alarm[];
  mayOperate: boolean;
}): JSX.Element {
  const [opened, open] = useState<Alarm>();
  const [toShelve, askShelf] = useState<Alarm>();
  const command = (action: string, { asset, rule }: Alarm, fields = {}): Promise<unknown> =>
    post('commands', { action, asset, rule, ...fields });
  const actions = (alarm: Alarm): JSX.Element => (
    <div class="actions">
      {waits(alarm) && (
        <Form action="Acknowledge" isDisabled={!mayOperate} submit={() => command('acknowledge', alarm)} />
      )}
      {alarm.state === 'shelved' ? (
        <Form action="Unshelve" isDisabled={!mayOperate} submit={() => command('unshelve', alarm)} />
      ) : (
        <button type="button" disabled={!mayOperate} onClick={() => askShelf(alarm)}>
          Shelve…
        </button>
      )}
    </div>
  );
  return (
    <section class="card alarm-list" aria-label="Alarms">
      <Table<Alarm>
        rows={alarms}
        keyOf={({ asset, rule }) => JSON.stringify([asset, rule])}
        classOf={({ state }) => state}
        columns={[
          text('Alarm', ({ priority, state }) => (
            <Badge priority={priority} isUrgent={state === 'unacknowledged'} />
          )),
          text('Where', (alarm) =>
            alarm.sensor ? <a href={linkTo(alarm)}>{placeOf(alarm)}</a> : placeOf(alarm),
          ),
          text('Why', (alarm) => (
            <>
              <button type="button" class="link rule" onClick={() => open(alarm)}>
                {alarm.rule}
              </button>{' '}
              {alarm.reason.message}
            </>
          )),
          number('Raised', ({ raisedUs }) => eventTime(raisedUs / 1e6)),
          text('State', stateOf),
          number('Action', actions),
        ]}
      />
      {opened && <AlarmDialog alarm={opened} load={loadEvent} onClose={() => open(undefined)} />}
      {toShelve && (
        <Dialog title={`Shelve ${toShelve.rule} on ${placeOf(toShelve)}`} onClose={() => askShelf(undefined)}>
          <ShelfForm
            submit={(fields) => command('shelve', toShelve, fields).then(() => askShelf(undefined))}
          />
        </Dialog>
      )}
    </section>
  );
}

function ShelfForm({
  submit,
}: {
  submit(fields: { seconds: number; comment?: string }): Promise<unknown>;
}): JSX.Element {
  return (
    <div class="fields">
      <Form
        action="Shelve"
        submit={({ seconds, comment }) => submit({ seconds: Number(seconds), comment: comment || undefined })}
      >
        <label>
          Silence it for
          <select name="seconds">
            {SHELF_HOURS.map((hours) => (
              <option key={hours} value={3600 * hours}>
                {hours < 1 ? duration(3600 * hours) : `${hours} h`}
              </option>
            ))}
          </select>
        </label>
        <label>
          Reason <input name="comment" maxLength={500} />
        </label>
      </Form>
    </div>
  );
}
