/** The alarms that the gateway raises itself, because the dataflow cannot tell of its own silence. */

export const HEALTH_RULES = {
  'health-silent': { level: 'asset', priority: 'medium' },
  'health-flatline': { level: 'asset', priority: 'medium' },
  'health-noise-floor': { level: 'asset', priority: 'low' },
  'health-broker': { level: 'site', priority: 'high' },
  'health-worker': { level: 'site', priority: 'high' },
  'health-data-lost': { level: 'site', priority: 'medium' },
  'health-clock': { level: 'asset', priority: 'low' },
} as const;

export type HealthRule = keyof typeof HEALTH_RULES;

export function isHealthRule(rule: string | null): rule is HealthRule {
  return rule !== null && Object.hasOwn(HEALTH_RULES, rule);
}
