import { CONNECTOR_CLASS } from '../../server/src/project/consumers/recognise';
import type { Files } from './fixed-text';

export type Keys = Record<string, string | undefined>;

/** A connector's settings: those given, over the usual ones. Undefined takes a key out. */
export function settingsWith(keys: Keys = {}): Record<string, string> {
  const usual = {
    'connector.class': CONNECTOR_CLASS,
    'database.hostname': 'db',
    'database.user': 'cdc',
    'database.dbname': 'shop',
    'plugin.name': 'pgoutput',
  };
  return JSON.parse(JSON.stringify({ ...usual, ...keys }));
}

/** A request to Kafka Connect. */
export function connectorJson(keys: Keys = {}, name = 'shop'): string {
  return JSON.stringify({ name, config: settingsWith(keys) }, null, 2);
}

/** A KafkaConnector of Strimzi's. `spec` are further lines of that part. */
export function strimziYaml(keys: Keys = {}, name = 'shop', spec = ''): string {
  const { 'connector.class': connectorClass, ...config } = settingsWith(keys);
  const lines = Object.entries(config).map(([key, value]) => `    ${key}: ${value}\n`);
  return `kind: KafkaConnector\nmetadata:\n  name: ${name}\nspec:\n${spec}  class: ${connectorClass}\n  config:\n${lines.join('')}`;
}

/** A resource of CloudNativePG's. `spec` are the lines of that part, without their indentation. */
export function operatorYaml(kind: string, spec: string, name = 'resource'): string {
  return `apiVersion: postgresql.cnpg.io/v1\nkind: ${kind}\nmetadata:\n  name: ${name}\nspec:\n${spec.trim().replace(/^/gm, '  ')}\n`;
}

export const MIGRATION = 'db/001_tables.sql';
export const CONFIG = 'connect/shop.json';

/** One migration and one connector. */
export function project(sql: string, keys: Keys = {}): Files {
  return { [MIGRATION]: sql, [CONFIG]: connectorJson(keys) };
}

export const readsFeed = { 'publication.name': 'feed', 'publication.autocreate.mode': 'disabled' };
export const filtered = { 'publication.autocreate.mode': 'filtered' };
