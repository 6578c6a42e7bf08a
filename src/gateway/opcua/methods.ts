/** The methods that change something. Each checks who calls, and sends a command in that name. */
import {
  type BaseNode,
  type CallMethodResultOptions,
  DataType,
  type ISessionContext,
  type StatusCode,
  StatusCodes,
  type UAMethod,
  type UAObject,
  UserNameIdentityToken,
  type Variant,
} from 'node-opcua';
import { CrackleError } from '../../errors.ts';
import { type CommandRequest, MAX_SILENCE_SECONDS } from '../../records/commands.ts';
import type { CommandSender } from '../command-sender.ts';
import type { Users } from '../users.ts';
import type { Conditions, Mirror } from './conditions.ts';
import type { PlantNodes } from './nodes.ts';

/** A command, or why there is none. */
type Outcome = Omit<CommandRequest, 'by' | 'via'> | StatusCode;

const ALARM_METHODS: Record<string, (mirror: Mirror, inputs: Variant[]) => Outcome> = {
  Acknowledge({ alarm: { asset, rule, acknowledgedBy }, eventIds }, [eventId, comment]) {
    // Nobody acknowledges an occurrence that they have not seen.
    if (!eventIds.includes(eventId.value?.toString('hex'))) return StatusCodes.BadEventIdUnknown;
    if (acknowledgedBy !== null) return StatusCodes.BadConditionBranchAlreadyAcked;
    return { action: 'acknowledge', asset, rule, comment: comment.value?.text || null };
  },
  TimedShelve({ alarm: { asset, rule, state } }, [durationMs]) {
    const seconds = durationMs.value / 1000;
    if (state === 'shelved') return StatusCodes.BadConditionAlreadyShelved;
    if (!(seconds > 0 && seconds <= MAX_SILENCE_SECONDS)) return StatusCodes.BadShelvingTimeOutOfRange;
    return { action: 'shelve', asset, rule, seconds };
  },
  Unshelve({ alarm: { asset, rule, state } }) {
    return state === 'shelved' ? { action: 'unshelve', asset, rule } : StatusCodes.BadConditionNotShelved;
  },
};

/** The library would answer any other method of a condition, such as Disable, behind Kafka's back. */
const ALLOWED = new Set([
  ...Object.keys(ALARM_METHODS),
  ...['Inhibit', 'Release', 'ConditionRefresh', 'ConditionRefresh2', 'GetMonitoredItems', 'ResendData'],
]);

interface MethodSetting {
  readonly nodes: PlantNodes;
  readonly conditions: Conditions;
  readonly sender: CommandSender;
  readonly users: Users;
}

export function bindMethods({ nodes, conditions, sender, users }: MethodSetting): void {
  const { addressSpace } = nodes.namespace;
  addressSpace.addMethodCallInterceptor((_context, _object, { browseName }) =>
    ALLOWED.has(browseName.name ?? '') ? StatusCodes.Good : StatusCodes.BadNotSupported,
  );

  function bind(
    method: UAMethod | null | undefined,
    decide: (inputs: Variant[], object?: BaseNode) => Outcome,
  ): void {
    method?.bindMethod(
      async (inputs: Variant[], context: ISessionContext): Promise<CallMethodResultOptions> => {
        const outcome = decide(inputs, context.object);
        const by = operatorOf(context, users);
        if (by === undefined) return { statusCode: StatusCodes.BadUserAccessDenied };
        if (!('action' in outcome)) return { statusCode: outcome };
        return {
          statusCode: await sender
            .submit({ ...outcome, by, via: 'opcua' })
            .then(() => StatusCodes.Good, statusOf),
        };
      },
    );
  }

  function bindAlarmMethods(...owners: (Pick<UAObject, 'getMethodByName'> | null | undefined)[]): void {
    for (const [name, decide] of Object.entries(ALARM_METHODS)) {
      for (const owner of owners) {
        bind(owner?.getMethodByName(name), (inputs, object) => {
          const mirror = conditions.at(object);
          return mirror ? decide(mirror, inputs) : StatusCodes.BadNodeIdInvalid;
        });
      }
    }
  }

  // A client may name the method of the condition itself, or that of its type.
  bindAlarmMethods(
    ...['AcknowledgeableConditionType', 'ShelvedStateMachineType'].map((type) =>
      addressSpace.findObjectType(type),
    ),
  );
  conditions.onCondition = (node) => bindAlarmMethods(node, node.shelvingState);

  nodes.onAsset = (asset, node) => {
    const add = (
      name: string,
      description: string,
      inputArguments: { name: string; dataType: DataType }[],
    ): UAMethod =>
      nodes.namespace.addMethod(node, {
        nodeId: `s=${node.nodeId.value}/${name}`,
        browseName: name,
        description,
        inputArguments,
      });
    const inputs = [
      { name: 'Seconds', dataType: DataType.Double },
      { name: 'Reason', dataType: DataType.String },
    ];
    bind(
      add('Inhibit', "Keeps the asset's events from its damage rules for a time.", inputs),
      ([seconds, reason]) => {
        return { action: 'inhibit', asset, seconds: seconds.value, comment: reason.value || null };
      },
    );
    bind(add('Release', 'Ends an inhibit.', []), () => ({ action: 'release', asset }));
  };
}

/** A session without a login exists only on loopback, while there are no users. */
function operatorOf({ session }: ISessionContext, users: Users): string | undefined {
  const token = session?.userIdentityToken;
  if (!(token instanceof UserNameIdentityToken)) return users.isEmpty ? 'local' : undefined;
  const user = users.named(token.userName ?? '');
  return user?.role === 'operator' ? user.name : undefined;
}

function statusOf(error: unknown): StatusCode {
  const isUsage = error instanceof CrackleError && error.code === 'usage';
  return isUsage ? StatusCodes.BadInvalidArgument : StatusCodes.BadCommunicationError;
}
