import { textOf } from '../../base/source';
import { findColumn } from '../../catalog/model/catalog';
import type { Check, Column, Index } from '../../catalog/model/objects';
import { keyColumnsOf } from '../../catalog/model/write-check';
import { quoteName, quoteQualified } from '../../postgres/quote';
import type { ConstraintDefinition, CreateIndex, TableAction } from '../../sql/command';
import { type Expr, nodesOf, shapeOf } from '../../sql/expression';
import { tokensOf, wordsIn } from '../clauses';
import { type MoveDraft, nameKey, partKey } from '../mirror';
import { terminated } from '../pending';
import { columnNamed, namesIn, type TableState } from '../table-state';
import { alter } from './alter';
import { keyTiming, nextKey, type Target } from './lookup';
import { comesBack, goesOnHolding, heldAllAlong } from './replacement';

export function columnsOfIndex({ keys, include, predicate }: Index): Column[] {
  const read = keys.flatMap(({ column, expression }) => column ?? [...(expression?.columns.values() ?? [])]);
  return [...read, ...include, ...(predicate?.columns.values() ?? [])];
}

export function isEnforced({ unique, constraint }: Index): boolean {
  return unique || constraint === 'exclusion';
}

/** Whether the subscriber gets, or computes, every column that some SQL mentions. */
export function hasColumnsOf({ mirror, moment, after, counterpart }: Target, sql: string): boolean {
  const words = wordsIn(sql);
  return [...after.columns].every(
    ([column, { name, generated }]) =>
      !words.includes(name) ||
      (counterpart.columns.has(column) &&
        (generated !== undefined || mirror.reception.needs(moment, after.table, column))),
  );
}

function shapeOfIndex({ keys, predicate, unique }: Index): string {
  return shapeOf([
    unique,
    keys.map(({ column, expression }) => column?.name ?? expression?.expression),
    predicate?.expression,
  ]);
}

/** The subscriber's own index that does what the publisher's does; the same one where its files do not show them. */
function ownIndex({ counterpart: { own }, mirror }: Target, index: Index): Index | undefined {
  if (!own?.indexesKnown || mirror.hasAltered(index.name)) return index;
  const twins = own.indexes.filter((each) => shapeOfIndex(each) === shapeOfIndex(index));
  return own.indexes.find(({ name }) => name === index.name) ?? twins[0];
}

/** Whether a CHECK is gone again by the end of the deploy, like one that only spares SET NOT NULL its scan. */
export function isDroppedLater({ mirror, after }: Target, check: Check | Index | undefined): boolean {
  const last = mirror.timeline.end.get(after.table);
  return (
    check !== undefined && !('keys' in check) && last?.checks.every(({ created }) => created !== check.created) === true
  );
}

/** The names of the checks and indexes that go with a column, on either side. */
export function namesResting({ before, counterpart: { own } }: Target, name: string): string[] {
  const [column] = columnNamed(before, name) ?? [];
  const columns = [column, own && findColumn(own, name)];
  return [before, own]
    .flatMap((table) => [
      ...(table?.checks.filter((check) => [...check.columns.values()].some((each) => columns.includes(each))) ?? []),
      ...(table?.indexes.filter((index) => columnsOfIndex(index).some((each) => columns.includes(each))) ?? []),
    ])
    .map((each) => each.name);
}

function ownCheck({ counterpart: { own }, mirror }: Target, check: Check): Check | undefined {
  if (!own?.created || mirror.hasAltered(check.name)) return check;
  const twin = own.checks.find(({ expression }) => shapeOf(expression) === shapeOf(check.expression));
  return own.checks.find(({ name }) => name === check.name) ?? twin;
}

/** Whether the subscriber had a constraint before the deploy, and no move has touched it. */
function hasAlready(target: Target, made: Check | Index | undefined): boolean {
  const { own } = target.counterpart;
  if (!own || !made) return false;
  const twin =
    'keys' in made
      ? own.indexes.find((each) => shapeOfIndex(each) === shapeOfIndex(made) && each.constraint === made.constraint)
      : own.checks.find(({ expression }) => shapeOf(expression) === shapeOf(made.expression));
  return twin !== undefined && !target.mirror.hasAltered(twin.name);
}

/** The checks and indexes that a statement has made. */
function madeBy({ before, after }: Target): (Check | Index)[] {
  const known = [...before.checks, ...before.indexes].map(({ created }) => created);
  return [...after.checks, ...after.indexes].filter(({ created }) => !known.includes(created));
}

const CONSTRAINT_WORDS = {
  check: 'a CHECK',
  primary: 'a primary key',
  unique: 'a unique key',
  exclusion: 'an exclusion constraint',
  'not-null': 'a NOT NULL constraint',
};

/** `sql` is the action, from ADD on. */
export function addConstraint(target: Target, kind: ConstraintDefinition['kind'], sql: string): void {
  // The apply worker checks no foreign key.
  if (kind === 'foreign' || !hasColumnsOf(target, sql)) return;
  const made = madeBy(target).filter((each) => ('keys' in each ? each.constraint === kind : kind === 'check'));
  if (kind === 'primary' && target.counterpart.keptKey !== undefined) return renameKeptKey(target, made[0]?.name, sql);
  if (made.length === 1 && hasAlready(target, made[0])) return;
  if (made.length > 0 && made.every((each) => isDroppedLater(target, each))) return;
  const timing = kind === 'primary' ? keyTiming(target) : undefined;
  const ownPrimary = target.counterpart.own?.indexes.find(({ constraint }) => constraint === 'primary');
  if (kind === 'primary' && ownPrimary && !target.mirror.hasAltered(ownPrimary.name)) {
    if (timing?.newRows) refuseOtherKey(target);
    return;
  }
  const isHarmless = kind !== 'primary' && made.length > 0 && made.every((each) => heldAllAlong(target, each));
  alter(target, sql, {
    what: `adds ${CONSTRAINT_WORDS[kind]} to ${target.after.label}`,
    oldRows: isHarmless ? undefined : /\bnot\s+valid\b/i.test(sql) ? 'values' : 'validation',
    ...timing,
    alters: [...made.map(({ name }) => nameKey(name)), ...(timing?.alters ?? [])],
  });
}

function renameKeptKey(target: Target, name: string | undefined, sql: string): void {
  const { keptKey = name } = target.counterpart;
  target.counterpart.keptKey = undefined;
  // Under USING INDEX, that index may hold the name.
  if (name === undefined || keptKey === undefined || keptKey === name || /\busing\s+index\b/i.test(sql)) return;
  alter(target, `RENAME CONSTRAINT ${quoteName(keptKey)} TO ${quoteName(name)}`, {
    what: `renames constraint ${quoteName(keptKey)}`,
    alters: [nameKey(keptKey), nameKey(name)],
  });
}

function refuseOtherKey({ mirror, span, after }: Target): void {
  mirror.refuse(
    span,
    `${mirror.reader.node} has a primary key of its own on ${after.label}, which the new replica identity does not cover. Give it the publisher's key first.`,
  );
}

export function dropConstraint(target: Target, name: string): void {
  const { before, counterpart } = target;
  const index = before.indexes.find((each) => each.name === name);
  const check = before.checks.find((each) => each.name === name);
  if (index) return dropIndex(target, index);
  if (check) return dropCheck(target, check);
  const isForeign = before.foreignKeys.some((key) => key.name === name);
  const { own } = counterpart;
  if (isForeign && own?.created && !own.foreignKeys.some((key) => key.name === name)) return;
  // The files do not show the constraint, so its name has to tell a primary key.
  alter(target, `DROP CONSTRAINT IF EXISTS ${quoteName(name)}`, {
    what: `drops constraint ${quoteName(name)} of ${before.label}`,
    alters: [nameKey(name)],
    newRows: isForeign ? undefined : 'values',
    oldRows: name.endsWith('_pkey') ? 'values' : undefined,
  });
}

export function dropCheck(target: Target, check: Check, own = ownCheck(target, check)): void {
  if (!own) return;
  alter(target, `DROP CONSTRAINT IF EXISTS ${quoteName(own.name)}`, {
    what: `drops constraint ${quoteName(check.name)} of ${target.before.label}`,
    newRows: target.before.checks.includes(check) && goesOnHolding(target, check) ? undefined : 'values',
    alters: [nameKey(own.name)],
    uses: namesIn(target.before, check.columns.values()).map((name) => partKey(target.before, name)),
  });
}

/** Drops the CHECKs that a row may break which does not carry a column, the subscriber's own among them. */
export function dropChecksOn(target: Target, column: Column, name: string): void {
  const { before, counterpart } = target;
  const standsInWay = (check: Check, subject: Column | undefined): boolean =>
    [...check.columns.values()].some((each) => each === subject) &&
    (check.columns.size > 1 || !nodesOf(check.expression).every(keepsNull));
  const checks = before.checks.filter((check) => standsInWay(check, column));
  const twins = checks.map((check) => ownCheck(target, check)?.name);
  for (const check of checks) dropCheck(target, check);
  const { own } = counterpart;
  for (const check of own?.checks ?? []) {
    const isUntouched = !twins.includes(check.name) && !target.mirror.hasAltered(check.name);
    if (isUntouched && standsInWay(check, own && findColumn(own, name))) dropCheck(target, check, check);
  }
}

/** A CHECK that is made of these is NULL where its column is, and so lets the row in. */
function keepsNull(node: Expr): boolean {
  if (node.kind === 'call') return /^(?:(?:char_|octet_)?length|lower|upper|abs|btrim)$/.test(node.name);
  return [
    'column',
    'constant',
    'operator',
    'and',
    'or',
    'not',
    'between',
    'in',
    'quantified',
    'array',
    'cast',
  ].includes(node.kind);
}

export function isKeyOf({ key }: TableState, index: Index): boolean {
  const columns = keyColumnsOf(index);
  return index.unique && key?.length === columns.length && key.every((column) => columns.includes(column));
}

export function dropIndex(target: Target, index: Index): void {
  const { mirror, moment, before, span } = target;
  const own = ownIndex(target, index);
  // Under REPLICA IDENTITY FULL the subscriber may be finding rows by it.
  if (!own || (!isEnforced(own) && before.identity === 'full')) return;
  if (own.constraint === 'primary' && index.constraint === 'primary' && comesBack(target, index))
    return void (target.counterpart.keptKey = own.name);
  const timing =
    isKeyOf(before, index) && nextKey(target) !== target.counterpart.keys.at(-1) ? keyTiming(target) : undefined;
  const draft: Omit<MoveDraft, 'sql'> = {
    what: `drops ${own.constraint ? 'constraint' : 'index'} ${quoteName(index.name)} of ${before.label}`,
    newRows: isEnforced(own) && !goesOnHolding(target, index) ? 'values' : undefined,
    ...timing,
    alters: [nameKey(own.name), ...(timing?.alters ?? [])],
    uses: namesIn(before, columnsOfIndex(index)).map((name) => partKey(before, name)),
  };
  // A foreign key of the subscriber's own may rest on the index.
  const cascade = own.table.referencedBy.values().length > 0 || before.isReferenced ? ' CASCADE' : '';
  if (own.constraint) return alter(target, `DROP CONSTRAINT IF EXISTS ${quoteName(own.name)}${cascade}`, draft);
  const sql = `DROP INDEX IF EXISTS ${quoteQualified(before.schema, own.name)}${cascade};`;
  mirror.add(moment, before, { span, sql, ...draft });
}

/** An index that enforces nothing is the subscriber's own business. */
export function createIndex(target: Target, { unique, table }: CreateIndex): void {
  const { mirror, moment, after, counterpart, span } = target;
  const [made] = madeBy(target);
  const { text } = moment.statement;
  if (!unique || !made || counterpart.isUncertain || !hasColumnsOf(target, text.slice(table.span.end))) return;
  if (hasAlready(target, made)) return;
  const tokens = tokensOf(text);
  const isConcurrent = tokens.isWord(3, 'concurrently');
  // A later statement may name the index, so it gets the name that the publisher gave it.
  const head = `CREATE UNIQUE INDEX ${isConcurrent ? 'CONCURRENTLY ' : ''}${quoteName(made.name)} ON`;
  const only = tokens.isWord(tokens.findWord(3, 'on') + 1, 'only') ? 'ONLY ' : '';
  mirror.add(moment, after, {
    span,
    sql: terminated({ text: `${head} ${only}${after.sql} ${text.slice(table.span.end).trimStart()}` }),
    what: `adds a unique index to ${after.label}`,
    oldRows: heldAllAlong(target, made) ? undefined : 'validation',
    alters: [nameKey(made.name)],
    standsAlone: isConcurrent,
  });
}

export function setIdentity(target: Target, action: TableAction & { kind: 'replica-identity' }): void {
  const { after, counterpart } = target;
  const index = after.indexes.find(({ name }) => name === action.index?.name);
  const own = index && ownIndex(target, index);
  const timing = keyTiming(target);
  if (index && !own && !timing.newRows) return;
  if (index && !own) {
    const columns = namesIn(after, keyColumnsOf(index)).map(quoteName).join(', ');
    target.mirror.add(target.moment, after, {
      span: target.span,
      sql: `CREATE UNIQUE INDEX ${quoteName(index.name)} ON ${after.sql} (${columns});`,
      what: `adds a unique index to ${after.label}`,
      alters: [nameKey(index.name)],
    });
  }
  if (counterpart.isUncertain) return;
  const sql = own ? `REPLICA IDENTITY USING INDEX ${quoteName(own.name)}` : textOf(action.span);
  alter(target, sql, { what: `changes the replica identity of ${after.label}`, ...timing });
}

/** Runs an action that names a constraint, if the subscriber has that constraint. */
export function onConstraint(target: Target, name: string, action: string, draft: Omit<MoveDraft, 'sql'>): void {
  const { mirror, before } = target;
  const index = before.indexes.find((each) => each.name === name);
  const check = before.checks.find((each) => each.name === name);
  const own = index ? ownIndex(target, index) : check && ownCheck(target, check);
  const isNew = mirror.timeline.moments.some(({ statement }) => statement === check?.created.execution.statement);
  const wasLeftOut =
    isNew && check?.created.execution.statement.command.kind === 'alter-table' && isDroppedLater(target, check);
  if (own?.name === name && !wasLeftOut) alter(target, action, draft);
}
