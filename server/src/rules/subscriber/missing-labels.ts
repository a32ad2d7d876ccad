import { capitalized, inflect, listOf } from '../../base/wording';
import { isAnyEffect } from '../../catalog/commands/effects';
import { type Catalog, displayName, findColumn } from '../../catalog/model/catalog';
import type { CatalogEvent } from '../../catalog/model/events';
import { type Column, type Execution, latest, type Site, type UserType } from '../../catalog/model/objects';
import { buildFixes, type Change } from '../../changes/change';
import { onSubscriber, whereOf } from '../../changes/subscriber';
import { quoteLiteral, quoteName, quoteQualified } from '../../postgres/quote';
import { baseTypeOf } from '../../replication/column-types';
import { columnsSent } from '../../replication/receivers';
import type { Topology } from '../../replication/topology';
import { blame, ON_SUBSCRIBER, publishedCause, subscribedCause } from '../blame';
import type { Report } from '../rule';
import { subscriptionOf, tableObject } from '../wording';
import { columnFaults, type KnownReceiver } from './column-faults';

interface MissingLabels {
  readonly column: Column;
  readonly sent: UserType;
  readonly own: UserType;
  readonly labels: readonly string[];
}

type LabelEvent = CatalogEvent & { kind: 'enum-label-added' | 'enum-label-renamed' };

/** One report for each enum of a subscriber, however many columns have it. */
export function* missingLabelReports(topology: Topology): Iterable<Report> {
  const faultsOf = (receiver: KnownReceiver): MissingLabels[] => missingLabels(topology, receiver);
  const reported = new Set<UserType>();
  for (const { receiver, source, faults } of columnFaults(topology, faultsOf, ({ column }) => column.name)) {
    const { link, target, publisher, subscriber } = receiver;
    for (const fault of faults) {
      const { column, sent, own, labels } = fault;
      if (reported.has(own)) continue;
      reported.add(own);
      const given = eventsOn(publisher, sent).findLast(({ label }) => labels.includes(label))?.site;
      const lost = eventsOn(subscriber, own).findLast((event) => 'from' in event && labels.includes(event.from))?.site;
      const { site, related } = blame(
        publishedCause(source),
        { site: lost, message: 'The subscriber loses the label here', isRoot: true },
        { site: given ?? sent.created, message: 'The publisher gets the label here', isRoot: given !== undefined },
        { site: own.created, message: `The type is created${ON_SUBSCRIBER} here`, isRoot: true },
        subscribedCause(link, source),
      );
      const renames = renamesFor(receiver, fault);
      const lacking = `${inflect('label', labels.length)} ${listOf(labels.map(quoteLiteral))}`;
      yield {
        at: site.span,
        message:
          `${capitalized(subscriptionOf(link))} will stall at the first row with ${labels.length > 1 ? 'such a' : 'that'} ` +
          `value: the subscriber's type of ${displayName(target)}.${quoteName(column.name)} lacks ${lacking}.`,
        help:
          renames.size > 0
            ? 'Rename the label on the subscriber too. A new one would leave its old rows with the former label.'
            : 'Add the label on the subscriber, before the publisher gets it.',
        related,
        object: tableObject(target),
        fixes: () => {
          const title = `Give ${quoteName(own.name)} ${lacking}${whereOf(receiver)}`;
          return buildFixes(topology, [
            { title, safety: 'unsafe', changes: giveLabels(receiver, fault, renames, site) },
          ]);
        },
      };
    }
  }
}

function missingLabels(topology: Topology, { table, target, sources, subscriber }: KnownReceiver): MissingLabels[] {
  if (!target.columns.some(({ type }) => type?.definition)) return [];
  const sendsRows = sources.some(
    ({ publication: { publish } }) => publish.value.has('insert') || publish.value.has('update'),
  );
  return (sendsRows ? columnsSent({ table, sources }) : []).flatMap((column) => {
    const [sent, own] = [column, findColumn(target, column.name)].map((each) => baseTypeOf(each?.type)?.definition);
    if (sent?.form !== 'enum' || own?.form !== 'enum' || !own.labelsKnown) return [];
    // A CHECK on just this column may keep the label out of the table.
    const isChecked = table.checks.some(({ columns }) => columns.size === 1 && [...columns.values()].includes(column));
    const labels = sent.labels.filter((label) => !own.labels.includes(label));
    return labels.length > 0 && !isChecked && !mayHaveMoreLabels(topology, subscriber)
      ? { column, sent, own, labels }
      : [];
  });
}

function mayHaveMoreLabels({ deployment }: Topology, { node, unfollowedTexts }: Catalog): boolean {
  const buildsAlterType = ({ statement }: Execution): boolean =>
    /\bexecute\b/i.test(statement.text) && /\balter\s+type\b/i.test(statement.text);
  return (
    unfollowedTexts.some(({ effects }) => isAnyEffect(effects)) ||
    deployment.executions.some((execution) => execution.node === node && buildsAlterType(execution))
  );
}

function eventsOn({ events }: Catalog, type: UserType): LabelEvent[] {
  return events.filter((event): event is LabelEvent => 'label' in event && event.type === type);
}

/** For each missing label that one side has renamed, the subscriber's label for the same value. */
function renamesFor(
  { publisher, subscriber }: KnownReceiver,
  { sent, own, labels }: MissingLabels,
): Map<string, string> {
  const namesOf = (catalog: Catalog, type: UserType, label: string): string[] =>
    eventsOn(catalog, type).reduceRight(
      (names, event) => ('from' in event && event.label === names[0] ? [event.from, ...names] : names),
      [label],
    );
  const spare = own.labels.filter((label) => !sent.labels.includes(label));
  // A catalog shows no renames. What one leaves is two types that differ in the label at one position.
  const isAligned = publisher.isSnapshot && sent.labels.length === own.labels.length;
  return new Map(
    labels.flatMap((label) => {
      const former = namesOf(publisher, sent, label);
      const match = spare.find((each) =>
        isAligned
          ? own.labels.indexOf(each) === sent.labels.indexOf(label)
          : namesOf(subscriber, own, each).some((name) => former.includes(name)),
      );
      return match === undefined ? [] : [[label, match] as const];
    }),
  );
}

function giveLabels(
  receiver: KnownReceiver,
  { sent, own, labels }: MissingLabels,
  renames: ReadonlyMap<string, string>,
  site: Site,
): Change[] {
  const alter = `ALTER TYPE ${typeName(receiver, own)}`;
  const needs = [latest(own.created, eventsOn(receiver.subscriber, own).at(-1)?.site)];
  return labels.map((label) => {
    const former = renames.get(label);
    if (former !== undefined) {
      const sql = `${alter} RENAME VALUE ${quoteLiteral(former)} TO ${quoteLiteral(label)};`;
      return onSubscriber(receiver, { sql, why: 'Rows that have the former label get the new one too.' }, site, needs);
    }
    const [previous, first] = [sent.labels[sent.labels.indexOf(label) - 1], own.labels[0]];
    const place =
      previous === undefined ? first && ` BEFORE ${quoteLiteral(first)}` : ` AFTER ${quoteLiteral(previous)}`;
    const sql = `${alter} ADD VALUE ${quoteLiteral(label)}${place ?? ''};`;
    return onSubscriber(receiver, { sql, why: 'Lets the subscriber take rows with the label.' }, site, needs);
  });
}

/** A type that its file leaves to the search path gets no schema here either. */
function typeName({ subscriber }: KnownReceiver, { schema, name, created }: UserType): string {
  const { command } = created.execution.statement;
  const isLeftOpen =
    command.kind === 'create-type' && command.type.schema === undefined && subscriber.pathHints.length === 0;
  return quoteQualified(isLeftOpen && schema.name === 'public' ? undefined : schema.name, name);
}
