import type { Edit } from '../base/edits';
import { addOption } from '../catalog/commands/add-option';
import { latest, type Publication, type Setting, type Site, type Subscription } from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import type { Statement } from '../sql/command';
import type { Change } from './change';

/**
 * Gives a publication or subscription statement `name = value`, where `value` is SQL.
 * Undefined for text that EXECUTE builds.
 */
function optionEdits(statement: Statement, name: string, value: string): readonly Edit[] | undefined {
  const { command, isDynamic } = statement;
  if (isDynamic || (command.kind !== 'publication' && command.kind !== 'subscription')) return undefined;
  const text = `${name} = ${value}`;
  const given = command.options.find((option) => option.name.name === name);
  if (given) return [given.value ? { span: given.value.span, text: value } : { span: given.span, text }];
  return addOption(statement, command.options, text, 'unsafe').edits;
}

const PUBLICATION_SETTINGS = {
  publish: 'publish',
  publish_via_partition_root: 'viaRoot',
  publish_generated_columns: 'generatedColumns',
} as const;

export function setPublicationOption(
  publication: Publication,
  name: keyof typeof PUBLICATION_SETTINGS,
  value: string,
  why: string,
): Change {
  return { ...setOption('PUBLICATION', publication, publication[PUBLICATION_SETTINGS[name]], name, value), why };
}

export function setSubscriptionOption(subscription: Subscription, name: string, value: string, why: string): Change {
  return { ...setOption('SUBSCRIPTION', subscription, subscription.options[name], name, value), why };
}

function setOption(
  kind: string,
  owner: Publication | Subscription,
  setting: Setting<unknown> | undefined,
  name: string,
  value: string,
): Omit<Change, 'why'> {
  const written: Site | undefined = setting?.source?.site ?? owner.created;
  return {
    node: owner.named.execution.node,
    sql: `ALTER ${kind} ${quoteName(owner.name)} SET (${name} = ${value});`,
    after: latest(owner.named, written),
    inPlace: written && optionEdits(written.execution.statement, name, value),
  };
}
