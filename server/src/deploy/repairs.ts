import { groupBy } from '../base/collections';
import { listOf } from '../base/wording';
import type { Column } from '../catalog/model/objects';
import { forgetTables } from '../changes/remedies/forget-tables';
import { runStep, type Step } from '../changes/step';
import { quoteName } from '../postgres/quote';
import { typeSql } from '../replication/column-types';
import type { SchemaChange } from './change';
import { mayBeToasted } from './conversions';
import type { Mirror } from './mirror';
import type { PlanRemark } from './move';
import { linksCarrying } from './moves/refresh';
import { resendsIn, type Round } from './schedule';
import type { TableState } from './table-state';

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

/** The first steps of a deploy in which a subscriber copies tables anew. Its last refresh starts that copy. */
export function forgetSteps(mirror: Mirror): Step[] {
  const { reader, recopies, timeline } = mirror;
  const states = [...recopies.keys()].flatMap((table) => timeline.start.get(table) ?? []);
  const names = linksCarrying(mirror, states).map(({ subscription }) => subscription.name);
  const what = listOf([...new Set([...recopies.values()].map((recopy) => recopy.what))]);
  const reason = `The migration ${what}, so only a new copy makes the rows equal.`;
  const steps = states.length > 0 ? forgetTables(reader.node, names, states) : [];
  return steps.map((step, at) => (at === 0 ? { ...step, why: `${reason} ${step.why}` } : step));
}
