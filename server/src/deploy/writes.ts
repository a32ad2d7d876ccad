import type { Span } from '../base/source';
import type { Catalog } from '../catalog/model/catalog';
import { lineageOf } from '../catalog/model/membership';
import type { Table } from '../catalog/model/objects';
import { familyOf } from '../catalog/model/tables';
import { builtinFunctions } from '../postgres/builtins';
import type { RowAction, Statement } from '../sql/command';
import { tokensOf, wordsIn } from './clauses';
import type { Moment, Timeline } from './timeline';

/** A statement of the migration that changes rows. The stream carries that, so no subscriber repeats it. */
export interface Write {
  readonly tick: number;
  readonly span: Span;
  readonly actions: readonly (RowAction | 'truncate')[];
  /** The tables that it names, with those below them. */
  readonly named: readonly Table[];
  /** Those too that it may reach through foreign keys, triggers and functions. */
  readonly tables: ReadonlySet<Table>;
  /** It has no WHERE clause. */
  readonly isTotal: boolean;
}

export function writesIn({ moments, catalog }: Timeline): Write[] {
  return moments.flatMap((moment) => writeOf(moment, catalog) ?? []);
}

function writeOf({ tick, statement, references, before, after }: Moment, catalog: Catalog): Write | undefined {
  const { command } = statement;
  const [first] = references;
  const span = first?.name.span ?? statement.span;
  if (command.kind === 'change-rows' || command.kind === 'truncate') {
    const named = references.flatMap(({ kind, object }) =>
      kind === 'table' ? (before.get(object)?.family ?? []) : [],
    );
    // A WITH query may write to several tables, of which the replay keeps one.
    const others = /^with\b/i.test(statement.text) ? tablesIn(statement.text, catalog) : [];
    const actions: Write['actions'] = command.kind === 'truncate' ? ['truncate'] : command.actions;
    const tables = reachedFrom(
      [...named, ...others],
      actions.some((action) => action !== 'insert'),
      catalog,
    );
    return { tick, span, actions, named, tables, isTotal: !actions.includes('insert') && isUnconditional(statement) };
  }
  if (command.kind === 'create-table' && !command.listsAllColumns && !command.partitionOf) {
    const named = [...after.keys()].filter((table) => !before.has(table));
    return { tick, span, actions: ['insert'], named, tables: new Set(named), isTotal: false };
  }
  if (command.kind !== 'calls') return undefined;
  const bodies = command.calls.flatMap((call) =>
    call.kind === 'call' && builtinFunctions(call.name).length === 0
      ? (catalog.routines.get(call.name)?.definition.text ?? [])
      : [],
  );
  const tables = reachedFrom(
    bodies.flatMap((text) => tablesIn(text, catalog)),
    true,
    catalog,
  );
  return tables.size > 0 ? { tick, span, actions: [], named: [], tables, isTotal: false } : undefined;
}

export function isUnconditional({ text }: Statement): boolean {
  const tokens = tokensOf(text);
  return !tokens.isWord(0, 'with', 'merge') && tokens.findWord(2, 'where', 'using') > tokens.last;
}

function tablesIn(sql: string, catalog: Catalog): Table[] {
  const schemas = catalog.schemas.values();
  return [...new Set(wordsIn(sql))].flatMap((word) => schemas.flatMap(({ tables }) => tables.get(word) ?? []));
}

function reachedFrom(first: readonly Table[], cascades: boolean, catalog: Catalog): Set<Table> {
  const reached = new Set(first);
  for (const table of reached) {
    const keys = cascades ? lineageOf(table).flatMap(({ referencedBy }) => referencedBy.values()) : [];
    const next = [
      ...keys
        .filter(({ onDelete, onUpdate }) =>
          [onDelete, onUpdate].some((action) => !/^(?:no action|restrict)$/.test(action)),
        )
        .map((key) => key.table),
      ...table.triggers.flatMap(({ routine }) => (routine ? tablesIn(routine.definition.text, catalog) : [])),
    ];
    for (const member of [table, ...next].flatMap((each) => familyOf(each, false))) reached.add(member);
  }
  return reached;
}

/** The tables to which the application must not write, if these are to stay as they are. */
export function withTheirSources(tables: ReadonlySet<Table>, catalog: Catalog): Table[] {
  const sources = catalog
    .tables()
    .filter(({ triggers, referencedBy }) => triggers.length > 0 || referencedBy.values().length > 0)
    .filter((table) => [...reachedFrom([table], true, catalog)].some((each) => tables.has(each)));
  return [...new Set([...tables, ...sources])];
}
