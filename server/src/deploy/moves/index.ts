import type { Span } from '../../base/source';
import { textOf } from '../../base/source';
import { quoteName, quoteQualified } from '../../postgres/quote';
import type { Command, TableAction } from '../../sql/command';
import { commandInSql } from '../clauses';
import { type Mirror, nameKey } from '../mirror';
import { terminated } from '../pending';
import { alteredTypeName, type Moment } from '../timeline';
import { alter, subjectOf, targetsOf } from './alter';
import { addColumn, dropColumn, renameColumn, setDefault, setExpression, setNotNull } from './columns';
import {
  addConstraint,
  createIndex,
  dropConstraint,
  dropIndex,
  isDroppedLater,
  onConstraint,
  setIdentity,
} from './constraints';
import { nextKey, type Target } from './lookup';
import { heldAllAlong } from './replacement';
import { setType } from './retype';
import { alterType, followSupport, followView } from './supports';
import { createTable, dropTables, movePartition, moveTable, renameSchema } from './tables';

/** Adds the moves by which a subscriber follows one statement's changes to tables and to what they rest on. */
export function followDefinitions(mirror: Mirror, moment: Moment): void {
  const { statement, before, after } = moment;
  followCommand(mirror, moment, statement.command);
  for (const [table, state] of after) {
    const [was, counterpart] = [before.get(table), mirror.counterparts.get(table)];
    if (!was || was === state || !counterpart) continue;
    counterpart.keys.push(nextKey({ before: was, after: state, counterpart }));
    counterpart.identities.push(state.identity);
  }
}

function followCommand(mirror: Mirror, moment: Moment, command: Command): void {
  const { statement, before, after } = moment;
  const subject = subjectOf(moment);
  const targets = (span: Span): Target[] => targetsOf(mirror, moment, subject, span);
  /** The table that the statement names, where a change does not pass down to others. */
  const itself = (span: Span): Target[] => targets(span).filter((target) => target.before.table === subject);
  switch (command.kind) {
    case 'alter-table': {
      if (targets(statement.span).length === 0) return;
      const inSql = commandInSql(statement);
      const actions = (inSql.kind === 'alter-table' ? inSql.actions : []).map((action, at) => ({ action, at }));
      for (const { action, at } of actions.sort((first, second) => passOf(first.action) - passOf(second.action))) {
        const span = command.actions[at]?.span ?? statement.span;
        const isOwn = /^(?:replica-identity|attach-partition|detach-partition|inherit|no-inherit)$/.test(action.kind);
        for (const target of (isOwn ? itself : targets)(span)) if (!isAbandoned(target)) followAction(target, action);
      }
      return;
    }
    case 'rename-column':
      for (const target of targets(command.to.span)) renameColumn(target, command.from.name, command.to.name);
      return;
    case 'rename-constraint': {
      const { from, to } = command;
      const action = `RENAME CONSTRAINT ${quoteName(from.name)} TO ${quoteName(to.name)}`;
      const draft = {
        what: `renames constraint ${quoteName(from.name)}`,
        alters: [nameKey(from.name), nameKey(to.name)],
      };
      for (const target of itself(to.span)) onConstraint(target, from.name, action, draft);
      return;
    }
    case 'create-index': {
      const inSql = command.unique && itself(statement.span).length > 0 ? commandInSql(statement) : undefined;
      if (inSql?.kind === 'create-index') for (const target of itself(command.table.span)) createIndex(target, inSql);
      return;
    }
    case 'create-table':
      for (const state of after.values()) if (!before.has(state.table)) createTable(mirror, moment, state, command);
      followView(mirror, moment);
      return followSupport(mirror, moment);
    case 'rename':
    case 'set-schema':
      if (command.object === 'schema') return renameSchema(mirror, moment, command.target.name, command.to.name);
      if (moment.references[0]?.kind !== 'index') for (const target of itself(command.to.span)) moveTable(target);
      else for (const target of itself(command.to.span)) renameIndex(target, command.target.name, command.to.name);
      return followSupport(mirror, moment);
    case 'drop':
      return followDrop(mirror, moment, command);
    case 'truncate':
      return truncatePartitions(mirror, moment);
    default:
      if (alteredTypeName(statement)) alterType(mirror, moment);
      else followSupport(mirror, moment);
  }
}

/** The server runs the actions of one ALTER TABLE in passes, whatever the order in which they are written. */
function passOf(action: TableAction): number {
  const isDrop =
    action.kind.startsWith('drop-') ||
    (action.kind === 'set-filler' && /\bdrop\s+(?:default|identity)\b/i.test(textOf(action.span))) ||
    (action.kind === 'set-not-null' && !action.notNull);
  return isDrop ? 0 : action.kind === 'set-type' ? 1 : action.kind === 'add-column' ? 2 : 3;
}

/** A table that has left the stream for good stays on the subscriber as it is. */
function isAbandoned({ mirror, moment, before }: Target): boolean {
  const { end } = mirror.timeline;
  const members = [...before.family, ...(end.get(before.table)?.family ?? [])];
  return ![moment.before, moment.after, end].some((states) =>
    members.some((table) => mirror.reception.receives(states.get(table))),
  );
}

function followAction(target: Target, action: TableAction): void {
  switch (action.kind) {
    case 'add-column':
      return addColumn(target, action);
    case 'drop-column':
      return dropColumn(target, action.column.name, action.cascade);
    case 'set-type':
      return setType(target, action);
    case 'set-not-null':
      return setNotNull(target, action.column.name, action.notNull);
    case 'set-filler':
      return setDefault(target, action);
    case 'set-expression':
      return setExpression(target, action);
    case 'add-constraint':
      return addConstraint(target, action.constraint.kind, textOf(action.span));
    case 'drop-constraint':
      return dropConstraint(target, action.name);
    case 'validate-constraint': {
      const check = target.before.checks.find(({ name }) => name === action.name);
      if (isDroppedLater(target, check)) return;
      return onConstraint(target, action.name, textOf(action.span), {
        what: `validates constraint ${quoteName(action.name)} of ${target.after.label}`,
        oldRows: heldAllAlong(target, check) ? undefined : 'validation',
      });
    }
    case 'replica-identity':
      return setIdentity(target, action);
    case 'attach-partition':
    case 'detach-partition':
      return movePartition(target, action);
    case 'inherit':
    case 'no-inherit':
      if (
        target.moment.references.every(({ kind, object }) => kind !== 'table' || target.mirror.counterparts.has(object))
      )
        alter(target, textOf(action.span), { what: `changes the parents of ${target.after.label}` });
      return;
    case 'set-persistence':
    case 'set-trigger-firing':
      return;
  }
}

function renameIndex({ mirror, moment, before, span }: Target, from: string, to: string): void {
  mirror.add(moment, before, {
    span,
    sql: `ALTER INDEX IF EXISTS ${quoteQualified(before.schema, from)} RENAME TO ${quoteName(to)};`,
    what: `renames index ${quoteName(from)}`,
    alters: [nameKey(from), nameKey(to)],
  });
}

function followDrop(mirror: Mirror, moment: Moment, { object, cascade }: Command & { kind: 'drop' }): void {
  const { statement, references, before } = moment;
  for (const reference of references) {
    if (reference.kind !== 'index') continue;
    const [target] = targetsOf(mirror, moment, reference.object.table, reference.name.span);
    const index = target?.before.indexes.find(({ name }) => name === reference.name.name);
    if (target && index) dropIndex(target, index);
  }
  dropTables(mirror, moment, cascade);
  // A type takes its columns with it.
  const roots =
    object === 'type' || object === 'schema' ? [...before.values()].filter(({ root, table }) => root === table) : [];
  for (const target of roots.flatMap(({ table }) => targetsOf(mirror, moment, table, statement.span))) {
    for (const [column, { name }] of target.before.columns)
      if (!target.after.columns.has(column)) dropColumn(target, name, true);
  }
  followView(mirror, moment);
  followSupport(mirror, moment);
}

/** Under `publish_via_partition_root`, the TRUNCATE of a single partition is not sent. */
function truncatePartitions(mirror: Mirror, moment: Moment): void {
  const named = moment.references.flatMap(({ kind, object }) =>
    kind === 'table' ? (moment.before.get(object) ?? []) : [],
  );
  for (const state of named) {
    const root = mirror.reception
      .sendingsTo(state)
      .find(({ sentAs }) => !named.some(({ family }) => family.includes(sentAs)))?.sentAs;
    const what = `empties partition ${state.label}, which is not replicated`;
    if (!root) continue;
    if (!mirror.counterparts.has(state.table)) mirror.recopy(moment, state, moment.statement.span, what);
    else {
      mirror.add(moment, state, {
        sql: terminated({ text: `TRUNCATE ${state.sql}` }),
        what,
        newRows: 'values',
        oldRows: 'values',
        isRepair: true,
        destroysData: true,
        withoutPause: 'DELETE the rows, which is replicated.',
      });
    }
  }
}
