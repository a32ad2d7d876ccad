import { appendTo } from '../../base/collections';
import { capitalized } from '../../base/wording';
import { displayName, sqlName } from '../../catalog/model/catalog';
import { lineageOf } from '../../catalog/model/membership';
import type { Check, Index, Site, Table } from '../../catalog/model/objects';
import { keyColumnsOf } from '../../catalog/model/write-check';
import { buildFixes } from '../../changes/change';
import { onSubscriber, whereOf } from '../../changes/subscriber';
import { quoteName, quoteQualified } from '../../postgres/quote';
import { checksImply, indexImplies } from '../../replication/implied-constraints';
import { columnsSent } from '../../replication/receivers';
import type { Topology } from '../../replication/topology';
import { shapeOf } from '../../sql/expression';
import { blame, ON_SUBSCRIBER, subscribedCause } from '../blame';
import type { Report } from '../rule';
import { subscriptionOf, tableObject } from '../wording';
import { columnFaults, type KnownReceiver } from './column-faults';

interface DroppedConstraint {
  /** The subscriber's. */
  readonly constraint: Check | Index;
  readonly dropped: Site;
}

/** A constraint that only the subscriber ever had may say what the application sees to. One that the publisher gave up does not. */
export function* droppedConstraintReports(topology: Topology): Iterable<Report> {
  const faultsOf = (receiver: KnownReceiver): DroppedConstraint[] => [
    ...droppedChecks(topology, receiver),
    ...droppedKeys(receiver),
  ];
  const reported = new Set<Site>();
  for (const { receiver, source, faults } of columnFaults(topology, faultsOf, ({ constraint }) => constraint.name)) {
    const { link, target } = receiver;
    for (const { constraint, dropped } of faults.filter((fault) => !reported.has(fault.constraint.created))) {
      reported.add(constraint.created);
      const name = quoteName(constraint.name);
      const { site, related } = blame(
        { site: dropped, message: 'The publisher drops the constraint here', isRoot: true },
        { site: constraint.created, message: `The constraint is added${ON_SUBSCRIBER} here` },
        subscribedCause(link, source),
      );
      const owner = ownerOf(constraint, target);
      const isIndex = 'keys' in constraint && !constraint.constraint;
      const change = {
        sql: isIndex
          ? `DROP INDEX ${quoteQualified(owner.schema.name, constraint.name)};`
          : `ALTER TABLE ${sqlName(owner)} DROP CONSTRAINT ${name};`,
        why: 'Lets the subscriber take the rows that the publisher takes.',
      };
      yield {
        at: site.span,
        message: `${capitalized(subscriptionOf(link))} will stall at the first row that breaks ${'keys' in constraint ? 'unique key' : 'CHECK'} ${name} of ${displayName(owner)}, which the publisher has dropped or loosened and the subscriber still has.`,
        help: 'Drop or loosen it on the subscriber, before the publisher does.',
        related,
        object: tableObject(owner),
        fixes: () =>
          buildFixes(
            topology,
            isReferenced(constraint)
              ? []
              : [
                  {
                    title: `Drop ${name}${whereOf(receiver)}`,
                    safety: 'unsafe',
                    changes: [onSubscriber(receiver, change, site, [constraint.created])],
                  },
                ],
          ),
      };
    }
  }
}

/** The server refuses to drop a key that a foreign key rests on. */
function isReferenced(constraint: Check | Index): boolean {
  if (!('keys' in constraint)) return false;
  return constraint.table.referencedBy
    .values()
    .some(({ referencedColumns }) => referencedColumns.some((each) => keyColumnsOf(constraint).includes(each)));
}

/** A partition cannot drop what it has from its parent. */
function ownerOf(constraint: Check | Index, target: Table): Table {
  if ('keys' in constraint) return constraint.table;
  return lineageOf(target).findLast(({ checks }) => checks.some(({ name }) => name === constraint.name)) ?? target;
}

function droppedChecks(topology: Topology, { table, target, publisher }: KnownReceiver): DroppedConstraint[] {
  return target.checks.flatMap((check) => {
    const drops = lineageOf(table).flatMap((member) => topology.derive(constraintDrops).get(member) ?? []);
    const dropped = drops.findLast(({ name }) => name === check.name)?.site;
    if (!dropped) return [];
    const read = [...check.columns.values()].map(({ name }) => name);
    // Another CHECK on the same columns may be as strict.
    const others = table.checks.filter(
      ({ name, columns }) => name === check.name || [...columns.values()].some((column) => read.includes(column.name)),
    );
    const isReplaced = others.some(({ created }) => created.execution.order >= dropped.execution.order);
    const stillHolds = others.length > 0 && (checksImply(others, check, publisher) ?? isReplaced);
    return stillHolds ? [] : { constraint: check, dropped };
  });
}

/** A key by which the subscriber finds rows is for the rules on identity. */
function droppedKeys(receiver: KnownReceiver): DroppedConstraint[] {
  const { table, target } = receiver;
  if (table.droppedIndexes.length === 0 || !table.indexesKnown) return [];
  const sent = columnsSent(receiver).map(({ name }) => name);
  const shapeOfKey = ({ keys, predicate }: Index): string =>
    shapeOf([keys.map(({ column, expression }) => column?.name ?? expression?.expression), predicate?.expression]);
  return target.indexes.flatMap((index) => {
    const own = index.parent ?? index;
    const isPlain = index.constraint !== 'primary' && index !== target.identity.index && !index.deferrable;
    const isSent = index.keys.every(({ column }) => !column || sent.includes(column.name));
    if (!index.unique || !isPlain || !isSent || own.parent) return [];
    const isTwin = (other: Index): boolean => other.unique && shapeOfKey(other) === shapeOfKey(index);
    const dropped = table.droppedIndexes.findLast((each) => isTwin(each.index))?.site;
    // An index on an expression, such as lower(email), may be stricter.
    const mayHold = (other: Index): boolean =>
      isTwin(other) || indexImplies(other, index) || (other.unique && other.keys.some(({ expression }) => expression));
    return dropped && !table.indexes.some(mayHold) ? { constraint: own, dropped } : [];
  });
}

function constraintDrops({ deployment }: Topology): Map<Table, { name: string; site: Site }[]> {
  const drops = new Map<Table, { name: string; site: Site }[]>();
  for (const { kind, object, name: written, execution } of deployment.references) {
    const { command } = execution.statement;
    if (kind !== 'table' || command.kind !== 'alter-table' || written !== command.table) continue;
    for (const action of command.actions)
      if (action.kind === 'drop-constraint')
        appendTo(drops, object, { name: action.name, site: { span: action.span, execution } });
  }
  return drops;
}
