import { appendTo } from '../../base/collections';
import { capitalized } from '../../base/wording';
import { displayName, sqlName } from '../../catalog/model/catalog';
import type { Check, Site, Table } from '../../catalog/model/objects';
import { buildFixes } from '../../changes/change';
import { onSubscriber, whereOf } from '../../changes/subscriber';
import { quoteName } from '../../postgres/quote';
import { lineageOf } from '../../catalog/model/membership';
import type { Topology } from '../../replication/topology';
import { blame, ON_SUBSCRIBER, subscribedCause } from '../blame';
import type { Report } from '../rule';
import { subscriptionOf, tableObject } from '../wording';
import { columnFaults, type KnownReceiver } from './column-faults';

interface DroppedCheck {
  readonly check: Check;
  readonly dropped: Site;
}

/** A CHECK that only the subscriber ever had may say what the application sees to. One that the publisher gave up does not. */
export function* droppedCheckReports(topology: Topology): Iterable<Report> {
  const faultsOf = (receiver: KnownReceiver): DroppedCheck[] => droppedChecks(topology, receiver);
  const reported = new Set<Site>();
  for (const { receiver, source, faults } of columnFaults(topology, faultsOf, ({ check }) => check.name)) {
    const { link, target } = receiver;
    for (const { check, dropped } of faults.filter((fault) => !reported.has(fault.check.created))) {
      reported.add(check.created);
      const name = quoteName(check.name);
      const { site, related } = blame(
        { site: dropped, message: 'The publisher drops the constraint here', isRoot: true },
        { site: check.created, message: `The constraint is added${ON_SUBSCRIBER} here` },
        subscribedCause(link, source),
      );
      // A partition cannot drop what it has from its parent.
      const owner =
        lineageOf(target).findLast(({ checks }) => checks.some((each) => each.name === check.name)) ?? target;
      const change = {
        sql: `ALTER TABLE ${sqlName(owner)} DROP CONSTRAINT ${name};`,
        why: 'Lets the subscriber take the rows that the publisher takes.',
      };
      yield {
        at: site.span,
        message: `${capitalized(subscriptionOf(link))} will stall at the first row that breaks CHECK ${name} of ${displayName(owner)}, which the publisher has dropped and the subscriber still has.`,
        help: 'Drop it on the subscriber, before the publisher does.',
        related,
        object: tableObject(owner),
        fixes: () =>
          buildFixes(topology, [
            {
              title: `Drop ${name}${whereOf(receiver)}`,
              safety: 'unsafe',
              changes: [onSubscriber(receiver, change, site, [check.created])],
            },
          ]),
      };
    }
  }
}

function droppedChecks(topology: Topology, { table, target }: KnownReceiver): DroppedCheck[] {
  return target.checks.flatMap((check) => {
    const drops = lineageOf(table).flatMap((member) => topology.derive(constraintDrops).get(member) ?? []);
    const dropped = drops.findLast(({ name }) => name === check.name)?.site;
    const read = [...check.columns.values()].map(({ name }) => name);
    // Another CHECK on the same columns may be as strict.
    const isReplaced = table.checks.some(
      ({ created, columns }) =>
        created.execution.order >= (dropped?.execution.order ?? 0) &&
        [...columns.values()].some(({ name }) => read.includes(name)),
    );
    return dropped && !isReplaced && !table.checks.some(({ name }) => name === check.name) ? { check, dropped } : [];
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
