import { Command } from 'commander';
import { keepYoungGenerationSmall } from '../collector.ts';
import {
  brokersOption,
  example,
  forceOption,
  namespaceOption,
  partitionsOption,
  topologyOption,
} from '../options.ts';
import { terminal } from '../reporter.ts';
import { stopSignal } from '../signals.ts';

interface Flags {
  brokers: string;
  namespace: string;
  partitions?: number;
  topology: string;
  config?: string;
  site?: string;
  data?: string;
  dashboard?: string;
  metrics?: string;
  opcua?: string;
  modbus?: string;
  mqtt?: string;
  modbusMap?: string;
  force?: boolean;
}

export const gatewayCommand = new Command('gateway')
  .description('serve states and alarms to SCADA and the browser')
  .addOption(brokersOption().makeOptionMandatory())
  .addOption(namespaceOption())
  .addOption(partitionsOption())
  .addOption(topologyOption())
  .option('--config <file>', 'YAML with the protocols, users and certificates')
  .option('--site <file>', 'YAML that declares the sensors, so that one that never reports is missed')
  .option('--data <folder>', 'where the history is kept (default: in ~/.local/share/crackle/history)')
  .option('--dashboard <[host:]port>', 'where the dashboard is served (default: 8470)')
  .option('--metrics <[host:]port>', 'where Prometheus scrapes (default: 9463)')
  .option('--opcua <[host:]port>', 'serve OPC UA, usually on 4840')
  .option('--modbus <[host:]port>', 'serve Modbus TCP, usually on 502 or 5020')
  .option('--mqtt <url>', 'publish Sparkplug B to this MQTT server')
  .option('--modbus-map <file>', 'only write the Modbus register map, as CSV')
  .addOption(forceOption())
  .addHelpText(
    'after',
    `\nA port without a host is on loopback.\n${example(
      'crackle gateway --brokers 127.0.0.1:9092 --opcua 4840 --modbus 5020',
      'crackle gateway --brokers 127.0.0.1:9092 --site site.yaml --config gateway.yaml',
    )}`,
  )
  .action(async (flags: Flags) => {
    const { config, site, dashboard, metrics, opcua, modbus, mqtt, modbusMap, force } = flags;
    const signal = stopSignal();
    keepYoungGenerationSmall();
    const { loadSettings } = await import('../../gateway/settings.ts');
    const { loadTopology } = await import('../../runtime/topology-file.ts');
    const { loadSite } = await import('../../daq/site.ts');
    const { exportModbusMap, runGateway } = await import('../../jobs/gateway.ts');
    const settings = loadSettings(config, { dashboard, metrics, opcua, modbus, mqtt });
    const topology = await loadTopology(flags.topology);
    const job = {
      ...flags,
      settings,
      topology,
      site: site ? loadSite(site) : undefined,
      signal,
      reporter: terminal,
    };
    await (modbusMap ? exportModbusMap(job, modbusMap, { force }) : runGateway(job));
  });
