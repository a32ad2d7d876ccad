import { capitalized } from '../../base/wording';
import { displayName, sqlName } from '../../catalog/model/catalog';
import { lineageOf } from '../../catalog/model/membership';
import type { Column, ColumnType, Site, StoredExpression } from '../../catalog/model/objects';
import { keyColumnsOf, writeBlocksOf } from '../../catalog/model/write-check';
import { buildFixes, type Remedy } from '../../changes/change';
import { hasType } from '../../changes/columns';
import { copyTablesAgain } from '../../changes/copy-tables';
import { setSubscriptionOption } from '../../changes/options';
import { onSubscriber, whereOf } from '../../changes/subscriber';
import { isSameType, type Reading, readingOf } from '../../deploy/conversions';
import { quoteName } from '../../postgres/quote';
import {
  baseTypeOf,
  differInBinary,
  fillsItself,
  hasLowerScale,
  isBuiltin,
  isNarrower,
  isNullable,
  typeSql,
} from '../../replication/column-types';
import { eventsOf, renamedApart } from '../../replication/history-queries';
import { sendsOldRows } from '../../replication/published';
import { columnsSent, sentTest } from '../../replication/receivers';
import type { Topology } from '../../replication/topology';
import { type Expr, nodesOf } from '../../sql/expression';
import { blame, ON_SUBSCRIBER, publishedCause, subscribedCause } from '../blame';
import type { Rule } from '../rule';
import { subscriptionOf, tableObject } from '../wording';
import { columnFaults, type KnownReceiver } from './column-faults';
import { droppedConstraintReports } from './dropped-constraints';
import { missingLabelReports } from './missing-labels';
import { missingPartitionReports } from './missing-partitions';

export const subscriberRejectsRows: Rule = {
  id: 'subscriber-rejects-rows',
  severity: 'warning',
  summary: "A subscriber's table is stricter than the publisher's, so some rows cannot be applied.",
  page: {
    problem: `
A row that the subscriber refuses is retried for ever, and everything behind it waits. The rule looks for:

- a NOT NULL column that is not sent and has no default;
- a NOT NULL column that is nullable on the publisher (a default does not replace a NULL that is sent);
- a smaller integer type, a lower length limit, or a \`numeric\` with fewer digits (after the point, it rounds instead);
- a type that the publisher has given up for one with other values, as \`integer\` for \`text\`;
- a CHECK or a unique key that the publisher has dropped or loosened;
- under \`binary = true\`, any other type, even a wider one;
- an enum that lacks one of the publisher's labels;
- a partitioned table that has no partition for rows which the publisher's partitions take.`,
    remedy: `
Make the subscriber at least as lenient as the publisher; a stalled subscription then carries on by itself.
Or tighten the publisher, so that the writer gets the error. Ignore the rule where the application never writes such a
value, or a replica trigger mends it.`,
    example: {
      bad: `
CREATE TABLE clicks (id bigint PRIMARY KEY);
CREATE PUBLICATION traffic FOR TABLE clicks;
-- replint-node reports
CREATE TABLE clicks (id integer PRIMARY KEY);
CREATE SUBSCRIPTION traffic CONNECTION 'host=publisher' PUBLICATION traffic;`,
      good: `
CREATE TABLE clicks (id bigint PRIMARY KEY);
CREATE PUBLICATION traffic FOR TABLE clicks;
-- replint-node reports
CREATE TABLE clicks (id bigint PRIMARY KEY);
CREATE SUBSCRIPTION traffic CONNECTION 'host=publisher' PUBLICATION traffic;`,
    },
    manual: 'logical-replication-conflicts.html',
  },

  *check(topology) {
    const clashes = (receiver: KnownReceiver): Clash[] => clashesOf(topology, receiver);
    for (const { receiver, source, faults } of columnFaults(topology, clashes, ({ own }) => own.name)) {
      const { link, target } = receiver;
      for (const clash of faults) {
        const { own, sent, kind } = clash;
        const name = quoteName(own.name);
        const binary = kind === 'binary' ? link.subscription.options.binary?.source?.site : undefined;
        const { site, related } = blame(
          publishedCause(source),
          {
            site: own.changed,
            message: `Column ${name} is defined${ON_SUBSCRIBER} here`,
            isRoot: sent?.changed === sent?.created,
          },
          { site: sent?.changed, message: `Column ${name} is defined on the publisher here` },
          { site: binary, message: 'The binary format is chosen here' },
          subscribedCause(link, source),
        );
        const { when, reason, help } = wordsFor(clash);
        yield {
          at: site.span,
          message: `${capitalized(subscriptionOf(link))} will ${kind === 'rounds' ? 'round' : 'stall'} ${when}: ${displayName(target)}.${name} ${reason}.`,
          help,
          related,
          object: tableObject(target),
          fixes: () => buildFixes(topology, remedies(topology, receiver, clash, site)),
        };
      }
    }
    yield* droppedConstraintReports(topology);
    yield* missingLabelReports(topology);
    yield* missingPartitionReports(topology);
  },
};

interface Clash {
  readonly kind: 'unsent' | 'binary' | 'narrower' | 'rounds' | 'null';
  readonly own: Column;
  readonly sent: Column | undefined;
}

function clashesOf(topology: Topology, receiver: KnownReceiver): Clash[] {
  const sentByName = new Map(columnsSent(receiver).map((column) => [column.name, column]));
  const isSent = sentTest(receiver);
  const isBinary = receiver.link.subscription.options.binary?.value === 'true';
  const kindOf = (own: Column, sent: Column | undefined): Clash['kind'] | undefined => {
    if (!sent) {
      const staysNull = own.notNull && isSent(own.name) === false && fillsItself(own) === false;
      return staysNull && !isOtherMistake(topology, receiver, own) ? 'unsent' : undefined;
    }
    if (isBinary && differInBinary(own.type, sent.type)) return 'binary';
    if (isNarrower(own.type, sent.type) && !mayBeBounded(receiver, sent)) return 'narrower';
    if (hasLowerScale(own.type, sent.type)) return 'rounds';
    const reading = readingOfNewType(topology, receiver, own, sent);
    if (reading !== 'exact' && !mayBeBounded(receiver, sent)) return reading === 'fails' ? 'narrower' : 'rounds';
    return isNullable(own) === false && isNullable(sent) && !mayExcludeNull(receiver, sent) ? 'null' : undefined;
  };
  return receiver.target.columns.flatMap((own) => {
    const sent = sentByName.get(own.name);
    const kind = own.generated ? undefined : kindOf(own, sent);
    return kind ? [{ kind, own, sent }] : [];
  });
}

/** The second type of each pair takes values of the first, and loses a part of them. */
const ROUNDED = new Set(['float8 float4', 'timestamp date', 'timestamptz date']);

/** Types that always differed may be meant to. One that the publisher has left is more likely forgotten. */
function readingOfNewType(topology: Topology, { table }: KnownReceiver, own: Column, sent: Column): Reading {
  if (isSameType(own.type, sent.type)) return 'exact';
  const isLeftBehind = lineageOf(table)
    .flatMap((member) => eventsOf(topology, member, 'column-retyped'))
    .some(({ column, from }) => column.name === sent.name && isSameType(from, own.type));
  const [type, ownType] = [baseTypeOf(sent.type), baseTypeOf(own.type)];
  // Enums are compared label by label, and a type from elsewhere may take anything.
  if (!isLeftBehind || !type || !ownType || !isBuiltin(type) || !(isBuiltin(ownType) || ownType.definition))
    return 'exact';
  const reading = readingOf(type, ownType);
  if (type.isArray !== ownType.isArray) return reading;
  if (ROUNDED.has(`${type.name} ${ownType.name}`)) return 'inexact';
  if (type.name === ownType.name) return reading === 'inexact' ? reading : 'exact';
  const takesMost =
    /^(?:varchar|bpchar)$/.test(ownType.name) || (/^float/.test(ownType.name) && /^(?:int|numeric)/.test(type.name));
  return reading === 'fails' && !takesMost ? reading : 'exact';
}

/** A column is also unsent after a rename on one side, or when a list leaves out the key. Other rules report those. */
function isOtherMistake(topology: Topology, receiver: KnownReceiver, own: Column): boolean {
  const blocks = receiver.leaves
    .filter(sendsOldRows)
    .flatMap((leaf) => writeBlocksOf(leaf, receiver.publisher.version));
  const keyColumns = blocks.flatMap((block) =>
    block.kind === 'list-lacks-identity' || block.kind === 'generated-unpublished' ? block.columns : [],
  );
  return [...renamedApart(topology, receiver).values(), ...keyColumns].some(({ name }) => name === own.name);
}

/** Whether a CHECK on the publisher, or else every filter, has a node that passes the test. */
function isConstrained(
  { table, sources }: KnownReceiver,
  column: Column,
  test: (node: Expr, isColumn: (operand: Expr | undefined) => boolean) => boolean,
): boolean {
  const has = (stored: StoredExpression | undefined): boolean => {
    const isColumn = (operand: Expr | undefined): boolean =>
      operand?.kind === 'column'
        ? stored?.columns.get(operand.name) === column
        : operand?.kind === 'call' && operand.name.endsWith('length') && isColumn(operand.args[0]);
    return stored !== undefined && nodesOf(stored.expression).some((node) => test(node, isColumn));
  };
  return table.checks.some(has) || sources.every(({ filter }) => has(filter));
}

function mayBeBounded(receiver: KnownReceiver, column: Column): boolean {
  return isConstrained(receiver, column, (node, isColumn) => {
    if (node.kind === 'between' || node.kind === 'in') return isColumn(node.operand);
    if (node.kind === 'quantified') return isColumn(node.left);
    if (node.kind !== 'operator') return false;
    return (
      (['<', '<=', '=', '~'].includes(node.name) && isColumn(node.left)) ||
      (node.name.startsWith('>') && isColumn(node.right))
    );
  });
}

function mayExcludeNull(receiver: KnownReceiver, column: Column): boolean {
  // A CHECK lets NULL pass, and a filter that reads the column hardly ever does.
  const isFiltered = receiver.sources.every(({ filter }) => filter && [...filter.columns.values()].includes(column));
  return (
    isFiltered || isConstrained(receiver, column, (node, isColumn) => node.kind === 'is' && isColumn(node.operand))
  );
}

function wordsFor({ kind, own, sent }: Clash): { when: string; reason: string; help: string } {
  const spell = (type: ColumnType | undefined): string => (type ? typeSql(type) : '');
  const types = `is ${spell(own.type)} on the subscriber and ${spell(sent?.type)} on the publisher`;
  switch (kind) {
    case 'unsent':
      return {
        when: 'at the first INSERT',
        reason: 'is NOT NULL on the subscriber, has no default, and is not sent',
        help: 'Give the column a default on the subscriber, or let it be NULL.',
      };
    case 'null':
      return {
        when: 'at the first NULL',
        reason: 'is NOT NULL on the subscriber and nullable on the publisher',
        help: 'Drop NOT NULL on the subscriber, or set it on the publisher. A default does not replace a NULL.',
      };
    case 'narrower':
      return { when: 'at a value that does not fit', reason: types, help: "Give the column the publisher's type." };
    case 'rounds':
      return { when: 'values without an error', reason: types, help: "Give the column the publisher's type." };
    case 'binary':
      return {
        when: 'at the first value, since binary = true needs equal types',
        reason: types,
        help: "Turn binary off, or give the column the publisher's type.",
      };
  }
}

function remedies(topology: Topology, receiver: KnownReceiver, { kind, own, sent }: Clash, site: Site): Remedy[] {
  const { target, subscriber, link } = receiver;
  const alter = (title: string, actions: string[]): Remedy => {
    const sql = `ALTER TABLE ${sqlName(target)} ${actions.map((a) => `ALTER COLUMN ${quoteName(own.name)} ${a}`).join(', ')};`;
    return {
      title: title + whereOf(receiver),
      safety: 'unsafe',
      changes: [
        onSubscriber(
          receiver,
          { sql, why: 'The subscriber then takes every value that is sent, and a stalled subscription carries on.' },
          site,
          [own.changed],
        ),
      ],
    };
  };
  const isInKey = target.indexes.some(
    (index) => (index.constraint === 'primary' || index === target.identity.index) && keyColumnsOf(index).includes(own),
  );
  const isOwnColumn = !target.partitionOf && target.parents.length === 0;
  const canBeNull = isOwnColumn && own.notNull && !isInKey && own.filler !== 'identity';
  if (kind === 'unsent' || kind === 'null') {
    return canBeNull ? [alter(`Let ${quoteName(own.name)} be NULL`, ['DROP NOT NULL'])] : [];
  }
  const type = sent?.type;
  const alsoNull = canBeNull && sent && isNullable(sent) ? ['DROP NOT NULL'] : [];
  // Between other types the cast may need a USING clause, and a partition key's type cannot change.
  // A CHECK that compares the column with a number or a label does not hold for text.
  const isChecked = target.checks.some(({ columns }) => [...columns.values()].includes(own));
  const isNumberOrText = /^(?:numeric|text|varchar)$/.test(type?.name ?? '') && !type?.isArray;
  const isWidened = isNumberOrText && readingOf(own.type, type) === 'exact' && !isChecked;
  const isPlainCast = kind === 'rounds' || isWidened || isNarrower(own.type, type) || isNarrower(type, own.type);
  const retype =
    isOwnColumn && !target.isPartitioned && isPlainCast && hasType(subscriber, type)
      ? [alter(`Change ${quoteName(own.name)} to ${typeSql(type)}`, [`TYPE ${typeSql(type)}`, ...alsoNull])]
      : [];
  // Values that were rounded on the way in stay so.
  if (kind === 'rounds')
    return retype.map((each) => ({ ...each, changes: [...each.changes, ...copyTablesAgain(topology, [receiver])] }));
  if (kind !== 'binary' || isNarrower(own.type, type)) return retype;
  const asText = setSubscriptionOption(
    link.subscription,
    'binary',
    'false',
    'Values travel as text, which the two types share.',
  );
  return [{ title: 'Set binary = false', safety: 'unsafe', changes: [asText] }, ...retype];
}
