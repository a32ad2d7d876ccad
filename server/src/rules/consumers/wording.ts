import type { Edit } from '../../base/edits';
import type { Fix } from '../../changes/fix';
import type { Consumer } from '../../project/consumers/config-file';
import type { Connector } from '../../project/consumers/connector';
import { replaceInValue } from '../../project/consumers/entry';
import { patternFor } from '../../project/consumers/name-list';
import { CONNECTOR_CLASS } from '../../project/consumers/recognise';

/** `connector orders`, `subscription reports`. */
export function consumerOf(consumer: Consumer): string {
  return consumer.kind === 'connector'
    ? `connector ${consumer.label}`
    : `${consumer.kind} ${consumer.name ?? ''}`.trim();
}

/** A change of a config changes what a connector does, so none is applied unasked. */
export function configFix(title: string, edits: readonly Edit[] | undefined): Fix[] {
  return edits ? [{ title, safety: 'unsafe', edits }] : [];
}

/** Adds names to the end of the table include list. */
export function includeEdits(connector: Connector, names: readonly string[]): Edit[] | undefined {
  const list = connector.list('table', 'include');
  const last = list?.patterns.at(-1);
  if (!list || !last) return undefined;
  const text = [last.text, ...names.map(patternFor)].join(',');
  return [replaceInValue(list.entry, last.offset, last.offset + last.text.length, text)];
}

/** A name that a slot or a publication can have, and that needs no quotes. */
export function plainName(label: string): string {
  const name = label.toLowerCase().replace(/[^a-z\d]+/g, '_');
  return name.replace(/^(?=\d)/, '_').slice(0, 50);
}

/** A config for a rule's page. */
export function exampleConfig(...lines: string[]): string {
  return [`connector.class=${CONNECTOR_CLASS}`, 'name=shop', 'plugin.name=pgoutput', ...lines].join('\n');
}
