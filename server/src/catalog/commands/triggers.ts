import type { CreateTrigger, SchemaCommand, TableAction } from '../../sql/command';
import type { Table, Trigger } from '../model/objects';
import type { Scope } from './scope';

export function createTrigger(scope: Scope, command: CreateTrigger): void {
  const { name, events, namesColumns, isRowLevel } = command;
  const table = scope.findTable(command.table);
  if (!table) return;
  removeTrigger(scope, table, name.name);
  enter(scope, table, {
    name: name.name,
    events,
    namesColumns,
    isRowLevel,
    routine: scope.catalog.routines.get(command.routine.name),
    firing: 'origin',
    switched: undefined,
    created: scope.site(name.span),
    parent: undefined,
  });
}

function enter(scope: Scope, table: Table, trigger: Trigger): void {
  scope.journal.append(table, 'triggers', trigger);
  for (const partition of table.partitions.values()) passTrigger(scope, trigger, partition);
}

export function passTrigger(scope: Scope, parent: Trigger, partition: Table): void {
  if (parent.isRowLevel) enter(scope, partition, { ...parent, parent });
}

/** The table's triggers that pass a test, each with its table, and unless `only` their copies on its partitions. */
function withCopies(table: Table, only: boolean, passes: (trigger: Trigger) => boolean): [Table, Trigger][] {
  const own = table.triggers.filter(passes);
  const partitions = only || own.length === 0 ? [] : table.partitions.values();
  const isCopy = ({ parent }: Trigger): boolean => parent !== undefined && own.includes(parent);
  return [
    ...own.map((trigger): [Table, Trigger] => [table, trigger]),
    ...partitions.flatMap((partition) => withCopies(partition, false, isCopy)),
  ];
}

export function removeTrigger({ journal }: Scope, table: Table, name: string): void {
  for (const [owner, trigger] of withCopies(table, false, (own) => own.name === name)) {
    const others = owner.triggers.filter((other) => other !== trigger);
    journal.set(owner, 'triggers', others);
  }
}

export function changeTrigger(
  scope: Scope,
  command: SchemaCommand & { kind: 'drop-trigger' | 'rename-trigger' },
): void {
  const table = scope.findTable(command.table);
  if (!table) return;
  if (command.kind === 'drop-trigger') return removeTrigger(scope, table, command.name);
  for (const [, trigger] of withCopies(table, false, ({ name }) => name === command.name))
    scope.journal.set(trigger, 'name', command.newName);
}

export function setFiring(
  scope: Scope,
  table: Table,
  only: boolean,
  { triggers, firing, span }: TableAction & { kind: 'set-trigger-firing' },
): void {
  const { journal } = scope;
  if (triggers === 'all') journal.set(table, 'cascades', firing !== 'disabled');
  for (const [, trigger] of withCopies(
    table,
    only,
    ({ name }) => typeof triggers === 'string' || name === triggers.name,
  )) {
    journal.set(trigger, 'firing', firing);
    journal.set(trigger, 'switched', scope.site(span));
  }
}
