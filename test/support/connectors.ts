import { expect } from 'vitest';
import { textOf } from '../../server/src/base/source';
import { CONNECTOR_CLASS } from '../../server/src/project/consumers/recognise';
import type { Settings } from '../../server/src/review/workspace';
import { reviewOf, ROOT } from './findings';
import { checkFixes } from './fix-checks';
import { edited, type Files } from './fixed-text';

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

const rooted = (files: Files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [`${ROOT}/${path}`, text]));

/** A rule's findings, each as its file, the text there and its message. All their fixes are checked too. */
export function found(rule: string, files: Files, settings?: Settings): string[] {
  const { findings, failures } = reviewOf(files, settings);
  expect(failures).toEqual([]);
  const lines = findings
    .filter((finding) => finding.rule === rule)
    .map(({ span, message }) => `${span.file.path.slice(ROOT.length + 1)}: ${textOf({ ...span })}: ${message}`);
  if (lines.length > 0) checkFixes(rooted(files), settings, rule);
  return lines;
}

/** Expects just these findings of a rule, each given by a part of what `found` says. */
export function expectFound(rule: string, files: Files, parts: string[], settings?: Settings): void {
  expect(found(rule, files, settings)).toEqual(parts.map((part) => expect.stringContaining(part)));
}

export function fixesOf(rule: string, files: Files, settings?: Settings) {
  return reviewOf(files, settings).findings.flatMap((finding) => (finding.rule === rule ? finding.fixes() : []));
}

/** The files after the rule's first fix whose title has these words. */
export function fixed(rule: string, files: Files, title = ''): Files {
  const fix = fixesOf(rule, files).find((each) => each.title.includes(title));
  expect(fix?.edits.length).toBeGreaterThan(0);
  const result = edited(rooted(files), fix!.edits);
  return Object.fromEntries(Object.entries(result).map(([path, text]) => [path.slice(ROOT.length + 1), text]));
}
