/** The gateway's configuration file. A protocol that it does not name is off. */
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { CrackleError, messageOf } from '../errors.ts';
import { describeIssue, readYaml } from '../yaml-file.ts';

export const DEFAULT_SILENT_SECONDS = 5;
const DEFAULT_WAVEFORM_GB = 10;

const listen = (port: number): z.ZodType<string> =>
  z
    .union([z.string(), z.int()])
    .transform(String)
    .default(String(port))
    .describe('`PORT` on loopback, or `HOST:PORT`.');

/** `opcua:` with nothing after it turns the protocol on. */
const section = <T extends z.ZodType>(schema: T): z.ZodType<z.infer<T>> =>
  z.preprocess((entry) => entry ?? {}, schema) as z.ZodType<z.infer<T>>;

const sparkplugId = z.string().regex(/^[^/+#\p{Cc}]+$/u, 'leave out "/", "+" and "#"');

const path = z.string().min(1);
const secret = z
  .union([z.strictObject({ env: z.string() }), z.strictObject({ file: path })], {
    error: 'a secret does not belong in this file. Write {env: NAME} or {file: PATH}',
  })
  .describe('`{env: NAME}` or `{file: PATH}`.');

const gatewayFile = z.strictObject({
  silentSeconds: z
    .number()
    .min(2)
    .default(DEFAULT_SILENT_SECONDS)
    .describe('How long a sensor may send nothing before it counts as silent.'),
  history: section(
    z.strictObject({
      waveformGb: z
        .number()
        .min(0.1)
        .default(DEFAULT_WAVEFORM_GB)
        .describe('The disk that waveforms may take.'),
    }),
  ),
  users: z
    .record(
      z.string().min(1),
      z.strictObject({ role: z.enum(['viewer', 'operator']).default('viewer'), password: secret }),
    )
    .default({})
    .describe('Who may log in to OPC UA and the dashboard.'),
  dashboard: section(
    z.strictObject({
      listen: listen(8470),
      tls: z.strictObject({ cert: path, key: path }).optional().describe('PEM files, for HTTPS.'),
    }),
  ),
  metrics: section(z.strictObject({ listen: listen(9463) })),
  opcua: section(
    z.strictObject({
      listen: listen(4840),
      hostname: z.string().optional().describe('The name by which clients reach it.'),
      pki: path.optional().describe("The folder of the server's certificate and the trusted clients'."),
    }),
  ).optional(),
  modbus: section(z.strictObject({ listen: listen(5020) })).optional(),
  sparkplug: z
    .strictObject({
      url: z
        .string()
        .regex(/^(mqtts?|wss?):\/\/[^@\s]+$/, 'give mqtt://HOST:PORT or mqtts://HOST:PORT, without a login')
        .refine(URL.canParse, 'give mqtt://HOST:PORT or mqtts://HOST:PORT'),
      group: sparkplugId.default('Crackle'),
      node: sparkplugId.optional().describe('Default: the namespace.'),
      primaryHost: sparkplugId.optional().describe('Publish only while this host application is online.'),
      username: z.string().optional(),
      password: secret.optional(),
      ca: path.optional().describe("A PEM file with the authority of the MQTT server's certificate."),
    })
    .refine(({ username, password }) => !password || username, {
      path: ['username'],
      error: 'MQTT takes a password only with a user name. Give one',
    })
    .optional(),
});

export interface GatewaySettings extends z.infer<typeof gatewayFile> {
  /** Where the file is. Its paths start there. */
  readonly folder: string;
}

type Secret = GatewaySettings['users'][string]['password'];

/** What the command line can say in place of the file. */
type Overrides = Partial<Record<'dashboard' | 'metrics' | 'opcua' | 'modbus' | 'mqtt', string>>;

export function loadSettings(path: string | undefined, { mqtt, ...addresses }: Overrides): GatewaySettings {
  const file = path ? readYaml(path, z.record(z.string(), z.unknown()), 'usage') : {};
  const override = (name: string, fields: object): void => {
    file[name] = { ...(file[name] as object), ...fields };
  };
  for (const [name, listen] of Object.entries(addresses)) if (listen) override(name, { listen });
  if (mqtt) override('sparkplug', { url: mqtt });

  const result = gatewayFile.safeParse(file);
  if (result.success) return { ...result.data, folder: dirname(path ?? '.') };
  throw new CrackleError('usage', `${path ? `${path}: ` : ''}${describeIssue(result.error)}`);
}

/** `key` is where the configuration names it. */
export function readSecret(settings: GatewaySettings, secret: Secret, key: string): string {
  const text =
    'env' in secret ? process.env[secret.env] : readText(settings, secret.file, key).replace(/\r?\n$/, '');
  if (text) return text;
  const source = 'env' in secret ? `the environment variable ${secret.env}` : secret.file;
  throw new CrackleError('usage', `${key}: ${source} is empty. Put the password there.`);
}

export function readText({ folder }: GatewaySettings, path: string, key: string): string {
  try {
    return new TextDecoder().decode(readFileSync(resolve(folder, path)));
  } catch (cause) {
    throw new CrackleError('usage', `${key}: cannot read ${path} (${messageOf(cause)}).`, { cause });
  }
}
