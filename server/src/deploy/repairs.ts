import { groupBy } from '../base/collections';
import { listOf } from '../base/wording';
import type { Column, Table } from '../catalog/model/objects';
import { stopSubscriptions } from '../changes/remedies/subscriptions';
import { lossyStep, runStep, type Step } from '../changes/step';
import { quoteName, quoteQualified } from '../postgres/quote';
import { typeSql } from '../replication/column-types';
import type { SchemaChange } from './change';
import { mayBeToasted } from './conversions';
import type { Mirror } from './mirror';
import type { PlanRemark } from './move';
import { deleteRows } from './moves/membership';
import { linksCarrying, refreshSql } from './moves/refresh';
import { resendsIn, type Round } from './schedule';
import { namesIn, type TableState } from './table-state';

// Two ways to make rows equal where the migration changes them without the stream's knowing.

/** For each table, an UPDATE that changes nothing on the publisher and sends every row. */
export function resendSteps(change: SchemaChange, { from, to }: Round): Step[] {
  const { moments, catalog } = change.timeline;
  return [...groupBy(resendsIn(change, from, to), ({ table }) => table)].flatMap(([table, resends]) => {
    const state = moments
      .slice(0, to)
      .findLast(({ before, after }) => before.has(table) || after.has(table))
      ?.after.get(table);
    const columns = [...new Set(resends.map(({ column }) => column))].flatMap(
      (column) => state?.columns.get(column) ?? [],
    );
    if (!state || columns.length === 0) return [];
    const isAssignable = ({ generated, filler }: (typeof columns)[number]): boolean =>
      !generated && filler !== 'identity';
    const assigned = columns.filter(isAssignable);
    // An UPDATE of any column sends the whole row.
    const others = [...state.columns.values()].filter(isAssignable).slice(0, 1);
    const assignments = (assigned.length > 0 ? assigned : others).map(resendingAssignment);
    const update = `UPDATE ${state.sql} SET ${assignments.join(', ')};`;
    const what = listOf([...new Set(resends.map((resend) => resend.what))]);
    return runStep(
      catalog.node,
      withoutTriggers(state, update),
      `The migration ${what}. This sends them, by rewriting every row of ${state.label} as it is.`,
    );
  });
}

/** A long value that an UPDATE leaves alone is not sent. */
export function resendingAssignment({ name, type }: Column): string {
  const column = quoteName(name);
  return `${column} = ${type && mayBeToasted(type) ? `(${column}::text || '')::${typeSql(type)}` : column}`;
}

/** A trigger would take the UPDATE for a change, and stamp or log every row. */
function withoutTriggers({ sql, triggers }: TableState, update: string): string {
  const firing = triggers.filter(
    ({ events, firing }) => events.includes('update') && (firing === 'origin' || firing === 'always'),
  );
  if (firing.length === 0) return update;
  const alter = (action: (trigger: (typeof firing)[number]) => string): string =>
    `ALTER TABLE ${sql} ${firing.map((trigger) => `${action(trigger)} TRIGGER ${quoteName(trigger.name)}`).join(', ')};`;
  return [
    'BEGIN;',
    alter(() => 'DISABLE'),
    update,
    alter((trigger) => (trigger.firing === 'always' ? 'ENABLE ALWAYS' : 'ENABLE')),
    'COMMIT;',
  ].join('\n');
}

/** A subscription has to be stopped for a moment, so it has to be known. */
export function recopyProblems({ reader, recopies }: Mirror): PlanRemark[] {
  return [...(reader.links.length > 0 ? [] : recopies.values())].map(({ span, what }) => ({
    span,
    message: `This ${what}, so the subscriber has to copy the table again. Add the subscriber's files, with its CREATE SUBSCRIPTION, to get the steps for that.`,
  }));
}

/**
 * Makes the subscriptions forget some tables and empties those, so that the last refresh copies them. A subscription
 * holds a table by its oid and finds it by its name, so it lets go of one whose name a stand-in has during a refresh.
 * No publication changes, so no other reader misses a row.
 */
export function forgetSteps(mirror: Mirror): Step[] {
  const { reader, recopies, timeline, counterparts } = mirror;
  const states = [...recopies.keys()].flatMap((table) => timeline.start.get(table) ?? []);
  if (states.length === 0) return [];
  const { node } = reader;
  const links = linksCarrying(mirror, states);
  const names = links.map(({ subscription }) => subscription.name);
  const labels = listOf(states.map(({ label }) => label));
  const asideOf = (state: TableState): string => `replint_aside_${states.indexOf(state) + 1}`;
  const aside = (state: TableState): string => quoteQualified(state.schema, asideOf(state));
  const keyOf = (table: Table, state: TableState): string[] =>
    namesIn(state, counterparts.get(table)?.keys[0] ?? state.key ?? []).map(quoteName);
  const standIns = states.flatMap((state) => [
    `ALTER TABLE ${state.sql} RENAME TO ${asideOf(state)};`,
    `CREATE UNLOGGED TABLE ${state.sql} AS TABLE ${aside(state)} WITH NO DATA;`,
    ...[keyOf(state.table, state)].flatMap((key) =>
      key.length > 0 ? `ALTER TABLE ${state.sql} ADD PRIMARY KEY (${key.join(', ')});` : [],
    ),
  ]);
  const back = states.flatMap((state) => [
    `DROP TABLE ${state.sql};`,
    `ALTER TABLE ${aside(state)} RENAME TO ${quoteName(state.name)};`,
  ]);
  const inOneTransaction = (statements: readonly string[]): string => ['BEGIN;', ...statements, 'COMMIT;'].join('\n');
  const what = listOf([...new Set([...recopies.values()].map((recopy) => recopy.what))]);
  return [
    runStep(
      node,
      inOneTransaction(standIns),
      `The migration ${what}, and only a new copy makes the rows equal. This puts an empty stand-in in the place of ${labels}.`,
    ),
    ...refreshSql(mirror, links, false).map((sql) =>
      runStep(node, sql, `The subscription lets go of ${labels}. Its other tables go on.`),
    ),
    ...stopSubscriptions(names, 'A running worker would still remember the table.', node),
    runStep(
      node,
      inOneTransaction([...back, ...names.map((name) => `ALTER SUBSCRIPTION ${quoteName(name)} ENABLE;`)]),
      `Puts ${labels} back, and starts the subscription again.`,
    ),
    lossyStep(
      'destroys',
      node,
      states.map((state) => deleteRows(state, counterparts.get(state.table)?.own)).join('\n'),
      `empties ${labels} until the last refresh has copied it. Rows that only the subscriber has are gone for good.`,
    ),
  ];
}
