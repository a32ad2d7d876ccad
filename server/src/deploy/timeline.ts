import { groupBy } from '../base/collections';
import type { Catalog } from '../catalog/model/catalog';
import type { Deployment } from '../catalog/model/deployment';
import { lineageOf, publishedTablesIn } from '../catalog/model/membership';
import type { Column, ColumnType, Execution, Reference, Table, UserType } from '../catalog/model/objects';
import { familyOf } from '../catalog/model/tables';
import type { Command, Statement } from '../sql/command';
import { nodesOf } from '../sql/expression';
import { isName, tokenize } from '../sql/lexer';
import type { PendingStatement } from './pending';
import { stateOf, type TableState } from './table-state';

/** One statement of the new migrations, or one that a DO block among them runs, with what it does to the catalog. */
export interface Moment {
  /** The moment's place in its timeline. */
  readonly tick: number;
  readonly pending: PendingStatement;
  readonly statement: Statement;
  /** Whether the application can write between the moment before and this one. */
  readonly followsCommit: boolean;
  /** The objects that the statement names, in the order in which it looks them up. */
  readonly references: readonly Reference[];
  /** The tables that it may touch, on either side of it. A table that does not exist then has no entry. */
  readonly before: ReadonlyMap<Table, TableState>;
  readonly after: ReadonlyMap<Table, TableState>;
  /** The type that an ALTER TYPE or ALTER DOMAIN names, as it was before. */
  readonly type: UserType | undefined;
  /** The publications that exist afterwards. */
  readonly publications: ReadonlySet<string>;
}

/** What some new migrations do to one node. */
export interface Timeline {
  readonly catalog: Catalog;
  readonly moments: readonly Moment[];
  /** The tables that any moment touches, as they are before the first and after the last. */
  readonly start: ReadonlyMap<Table, TableState>;
  readonly end: ReadonlyMap<Table, TableState>;
  /** The publications and the types that exist before the first. */
  readonly publications: ReadonlySet<string>;
  readonly types: readonly UserType[];
}

interface Run {
  readonly pending: PendingStatement;
  /** Undefined for a statement that changes no definition. */
  readonly execution: Execution | undefined;
  /** The part of the journal that holds its changes, which is empty if they were rolled back. */
  readonly from: number;
  readonly to: number;
}

function runsOf({ executions }: Deployment, catalog: Catalog, pending: readonly PendingStatement[]): Run[] {
  const statements = new Set(pending.map(({ statement }) => statement));
  const found: Omit<Run, 'pending'>[] = [];
  let to = catalog.journal.mark;
  for (const execution of executions.toReversed()) {
    if (execution.node !== catalog.node) continue;
    const from = Math.min(execution.mark, to);
    if (statements.has(execution.outermost) && execution.mark <= to) found.push({ execution, from, to });
    to = from;
  }
  const byStatement = groupBy(found.reverse(), ({ execution }) => execution?.outermost);
  return pending.flatMap((each) =>
    (byStatement.get(each.statement) ?? [{ execution: undefined, from: 0, to: 0 }]).map((run) => ({
      ...run,
      pending: each,
    })),
  );
}

/** Calls `look` while the catalog is as it was before these statements. */
export function asBefore<Result>(
  deployment: Deployment,
  catalog: Catalog,
  pending: readonly PendingStatement[],
  look: () => Result,
): Result {
  const runs = pending.length > 0 ? runsOf(deployment, catalog, pending) : [];
  for (const { from, to } of runs.toReversed()) catalog.journal.hide(from, to);
  try {
    return look();
  } finally {
    for (const { from, to } of runs) catalog.journal.show(from, to);
  }
}

/** Winds the catalog back, and notes each statement's effect on the way forward again. */
export function timelineOf(deployment: Deployment, catalog: Catalog, pending: readonly PendingStatement[]): Timeline {
  const { journal } = catalog;
  const runs = runsOf(deployment, catalog, pending);
  const executions = new Set(runs.map(({ execution }) => execution));
  const referencesOf = groupBy(
    deployment.references.filter(({ execution }) => executions.has(execution)),
    ({ execution }) => execution,
  );
  const start = new Map<Table, TableState>();
  const latest = new Map<Table, TableState | undefined>();
  const moments: Moment[] = [];

  for (const { from, to } of runs.toReversed()) journal.hide(from, to);
  let shown = 0;
  try {
    const publications = publicationNames(catalog);
    const types = catalog.schemas.values().flatMap((schema) => schema.types.values().map((type) => ({ ...type })));
    for (const [tick, { pending: own, execution, from, to }] of runs.entries()) {
      const statement = execution?.statement ?? own.statement;
      const references = (execution && referencesOf.get(execution)) ?? [];
      const type = alteredType(statement, catalog);
      const typeBefore = type && { ...type };
      journal.show(from, to);
      const touched = new Set(tablesTouched(statement.command, references, catalog));
      journal.hide(from, to);
      for (const table of tablesTouched(statement.command, references, catalog)) touched.add(table);
      for (const table of usersOf(alteredTypeName(statement)?.name, catalog)) touched.add(table);

      for (const table of [...touched].filter((each) => !latest.has(each))) {
        const state = stateOf(table, catalog);
        latest.set(table, state);
        if (state) start.set(table, state);
      }
      const before = statesOf(touched, latest);
      journal.show(from, to);
      shown++;
      const isWrite = statement.command.kind === 'change-rows';
      for (const table of isWrite ? [] : touched) latest.set(table, stateOf(table, catalog));

      const previous = moments.at(-1);
      moments.push({
        tick,
        pending: own,
        statement,
        followsCommit:
          previous?.pending !== own && (!own.transaction || previous?.pending.transaction !== own.transaction),
        references,
        before,
        after: statesOf(touched, latest),
        type: typeBefore,
        publications: isAboutPublication(statement.command)
          ? publicationNames(catalog)
          : (previous?.publications ?? publications),
      });
    }
    return { catalog, moments, start, end: statesOf(latest.keys(), latest), publications, types };
  } finally {
    for (const { from, to } of runs.slice(shown)) journal.show(from, to);
  }
}

function statesOf(tables: Iterable<Table>, states: ReadonlyMap<Table, TableState | undefined>): Map<Table, TableState> {
  return new Map([...tables].flatMap((table) => states.get(table) ?? []).map((state) => [state.table, state]));
}

function publicationNames({ publications }: Catalog): Set<string> {
  return new Set(publications.values().map(({ name }) => name));
}

function isAboutPublication(command: Command): boolean {
  return command.kind === 'publication' || ('object' in command && command.object === 'publication');
}

function tablesTouched(command: Command, references: readonly Reference[], catalog: Catalog): Table[] {
  const named = references.flatMap((reference) => {
    if (reference.kind === 'table') return [reference.object];
    return reference.kind === 'index' ? [reference.object.table] : reference.kind === 'column' ? [reference.table] : [];
  });
  // A new partition changes nothing about its siblings, of which there may be thousands.
  if (command.kind === 'create-table') return named.flatMap(lineageOf);
  if (command.kind === 'create-routine')
    return catalog.tables().filter((table) => evaluates(table, command.routine.name.name));
  const isListing = command.kind === 'publication' && (command.verb === 'add' || command.verb === 'drop');
  const reachesAll = !isListing || command.items.some(({ kind }) => kind === 'schema');
  const members = references.flatMap(({ kind, object }) =>
    kind === 'publication' && reachesAll ? publishedTablesIn(object, catalog).map(({ table }) => table) : [],
  );
  const targets = 'object' in command ? (command.kind === 'drop' ? command.targets : [command.target]) : [];
  const contents = targets.flatMap(({ name }) => {
    if (!('object' in command)) return [];
    if (command.object === 'schema') return catalog.schemas.get(name)?.tables.values() ?? [];
    return command.object === 'type' ? usersOf(name, catalog) : [];
  });
  // A default partition gets the new rows of one that is dropped.
  const heirs = (command.kind === 'drop' ? named : [])
    .flatMap(({ partitionOf }) => partitionOf?.parent.partitions.values() ?? [])
    .filter(({ partitionOf }) => partitionOf?.bound?.kind === 'default');
  return [...new Set([...named, ...members, ...contents, ...heirs])].flatMap((table) => [
    ...lineageOf(table),
    ...familyOf(table, false),
  ]);
}

/** Whether a CHECK or a generated column of the table calls a function. */
function evaluates({ checks, columns }: Table, routine: string): boolean {
  return [...checks, ...columns.flatMap(({ generated }) => generated?.expression ?? [])].some(({ expression }) =>
    nodesOf(expression).some((node) => node.kind === 'call' && node.name === routine),
  );
}

function typesNamed(name: string, { schemas }: Catalog): UserType[] {
  return schemas.values().flatMap(({ types }) => types.get(name) ?? []);
}

/** The schema and name in an ALTER TYPE or ALTER DOMAIN, most forms of which the replay passes over. */
export function alteredTypeName({ text }: Statement): { schema: string | undefined; name: string } | undefined {
  if (!/^alter\b/i.test(text)) return undefined;
  const [, object, first, dot, second] = tokenize(text, 0, text.length, 5);
  if (!first || !isName(first) || !['type', 'domain'].includes(object?.value ?? '')) return undefined;
  return dot?.value === '.' && second
    ? { schema: first.value, name: second.value }
    : { schema: undefined, name: first.value };
}

function alteredType(statement: Statement, catalog: Catalog): UserType | undefined {
  const target = alteredTypeName(statement);
  const types = target ? typesNamed(target.name, catalog) : [];
  return types.find(({ schema }) => schema.name === (target?.schema ?? 'public')) ?? types[0];
}

function usersOf(name: string | undefined, catalog: Catalog): Table[] {
  if (name === undefined) return [];
  const types = typesNamed(name, catalog);
  const uses = ({ type }: Column): boolean => type?.name === name || types.some((each) => isBuiltOn(type, each));
  return catalog.tables().filter(({ columns }) => columns.some(uses));
}

/** Whether a value of a column's type holds one of this type. Copies of a type share the site of its creation. */
export function isBuiltOn(columnType: ColumnType | undefined, type: UserType): boolean {
  const definition = columnType?.definition;
  return definition?.created === type.created || definition?.parts.some((part) => isBuiltOn(part, type)) === true;
}
