import { capitalized } from '../../base/wording';
import { quoteName } from '../../postgres/quote';
import { readsSlot, type SlotReader } from '../../project/consumers/together';
import type { Rule } from '../rule';
import { configFix, consumerOf, plainName } from './wording';

const twoConnectors = (slots: readonly string[]): string =>
  ['orders', 'stock']
    .map(
      (name, at) => `kind: KafkaConnector
metadata:
  name: ${name}
spec:
  class: io.debezium.connector.postgresql.PostgresConnector
  config:
    database.hostname: db
    database.dbname: ${name}${slots[at] === undefined ? '' : `\n    slot.name: ${slots[at]}`}`,
    )
    .join('\n---\n');

export const slotShared: Rule = {
  id: 'slot-shared',
  severity: 'error',
  summary: 'Two consumers that run together on one server have the same slot name.',
  page: {
    problem: `
A slot's name is unique across all databases of a server, and a slot serves one reader. The second reader is refused with
\`replication slot "debezium" is active for PID ...\`. Readers that take turns are worse off: each loses what the other has
confirmed. Debezium's default is \`debezium\`, so two connectors that set no \`slot.name\` collide.

Two consumers run together when their names or databases differ, their host and port are equal, and one file or
kustomization declares both. So do two in one folder whose include lists share no table, unless a file is named after an
environment. Any others may be alternatives, and are not compared. Nor is a stopped connector.`,
    remedy: `
Give each its own slot name. A connector that gets a new slot needs a new snapshot, since the slot has none of the changes
from before it was made.`,
    example: { language: 'yaml', bad: twoConnectors([]), good: twoConnectors(['orders', 'stock']) },
    manual: 'logicaldecoding-explanation.html',
  },

  *check({ deployment }) {
    for (const { consumer, companions } of deployment.declared) {
      if (!readsSlot(consumer) || consumer.isStopped) continue;
      const { slot, settings } = consumer;
      const holder = companions.find(
        (other) => other.slot === slot && !other.isStopped && comesBefore(other, consumer),
      );
      if (slot === undefined || !holder) continue;
      const isDefault = !settings.get(slotKeyOf(consumer));
      const own = plainName(consumer.label);
      const name = own === slot ? `${own}_2` : own;
      yield {
        at: placeOf(consumer),
        message:
          `${capitalized(consumerOf(consumer))} uses slot ${quoteName(slot)}${isDefault ? ' by default' : ''}, as ` +
          `${consumerOf(holder)} does on the same server. One of them will be refused, or each will lose changes.`,
        help: `Give each its own ${slotKeyOf(consumer).replace('spec.', '')}.`,
        related: [{ span: placeOf(holder), message: 'This one has the same slot.' }],
        object: { kind: 'slot', name: slot },
        fixes: () =>
          consumer.kind === 'connector' ? configFix(`Use slot ${name}`, settings.set({ 'slot.name': name })) : [],
      };
    }
  },
};

const slotKeyOf = ({ kind }: SlotReader): string => (kind === 'connector' ? 'slot.name' : 'spec.parameters.slot_name');

function placeOf(reader: SlotReader): SlotReader['span'] {
  return reader.settings.get(slotKeyOf(reader)) ? reader.settings.placeOf(slotKeyOf(reader)) : reader.span;
}

function comesBefore({ span: first }: SlotReader, { span: second }: SlotReader): boolean {
  return first.file === second.file ? first.start < second.start : first.file.path < second.file.path;
}
