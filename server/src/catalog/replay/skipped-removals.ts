import type { Command, QualifiedName } from '../../sql/command';
import { applyDefinition } from '../commands';
import { markUnknown } from '../commands/mark-unknown';
import type { Scope } from '../commands/scope';
import { Refused } from '../model/notes';
import { type Frame, mayBeSkipped } from '../plpgsql/frame';

// A removal that may not run cancels no finding. It is put off until a later statement needs the name that it frees.

const SKIPPED = {
  what: 'Replint cannot tell whether this removal runs, and takes it not to',
  remedy: 'Take it out of its condition if it always runs.',
};

/** The names in a command that removes something. Undefined for any other command. */
function namesRemovedBy(command: Command): string[] | undefined {
  if (command.kind === 'drop') {
    const cancels = ['relation', 'schema', 'publication', 'subscription'].includes(command.object);
    return cancels ? command.targets.map(({ name }) => name) : undefined;
  }
  if (command.kind === 'subscription' && command.verb === 'drop') return [command.subscription.name];
  if (command.kind !== 'publication') return undefined;
  const stopsUpdates = command.options.some(
    ({ name, value }) => name.name === 'publish' && !/update|delete/i.test(value?.text ?? ''),
  );
  const removes = command.verb === 'options' ? stopsUpdates : command.verb === 'drop' || command.verb === 'set';
  const tables = command.items.flatMap((item) => (item.kind === 'table' ? [item.table.name] : []));
  return removes ? [command.publication.name, ...tables] : undefined;
}

export function isSkippedRemoval(command: Command, frame: Frame): boolean {
  const names = frame.guards.length > 0 ? namesRemovedBy(command) : undefined;
  return names !== undefined && mayBeSkipped(frame, names);
}

/** Runs the command for what the server may refuse in it, and keeps only what it adds. */
export function skipRemoval(scope: Scope, command: Command): void {
  const { catalog, journal } = scope;
  const { mark } = journal;
  applyDefinition(scope, command);
  journal.undoTo(mark);
  const isSet = command.kind === 'publication' && command.verb === 'set';
  if (isSet) addWhatIsSet(scope, command);
  const freed = isSet ? [{ aspect: 'freed-members', of: { of: 'name', is: command.publication.name } } as const] : [];
  markUnknown(scope, SKIPPED, freed);
  for (const part of isSet ? [] : partsOf(command))
    for (const key of keysOf(scope, part, true))
      journal.put(catalog.skippedRemovals, key, () => applyDefinition(scope, part));
}

/** SET TABLE replaces the entries of the tables that it names, and here leaves the others. */
function addWhatIsSet(scope: Scope, command: Command & { kind: 'publication' }): void {
  for (const item of command.items) {
    unlessRefused(scope, () => applyDefinition(scope, { ...command, verb: 'drop', items: [bare(item)] }));
    unlessRefused(scope, () => applyDefinition(scope, { ...command, verb: 'add', items: [item] }));
  }
}

type Item = (Command & { kind: 'publication' })['items'][number];
const bare = (item: Item): Item => (item.kind === 'table' ? { ...item, columns: undefined, filter: undefined } : item);

/** One command for each thing that it removes. */
function partsOf(command: Command): Command[] {
  if (command.kind === 'drop') return command.targets.map((target) => ({ ...command, targets: [target] }));
  return command.kind === 'publication' ? command.items.map((item) => ({ ...command, items: [item] })) : [command];
}

/** Runs the removals that were put off, where this command takes their names. */
export function makeRoomFor(scope: Scope, command: Command): void {
  const { skippedRemovals } = scope.catalog;
  if (skippedRemovals.isUnused) return;
  for (const key of keysOf(scope, command, false)) {
    const remove = skippedRemovals.get(key);
    scope.journal.forget(skippedRemovals, key);
    if (remove) unlessRefused(scope, remove);
  }
}

/** A removal is refused where a later statement has done its work. */
function unlessRefused({ journal }: Scope, change: () => void): void {
  const { mark } = journal;
  try {
    change();
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    journal.undoTo(mark);
  }
}

/** The names that a removal frees, or that another command takes. */
function keysOf(scope: Scope, command: Command, isRemoval: boolean): string[] {
  const relation = (name: Pick<QualifiedName, 'schema' | 'name'>, exists: boolean): string => {
    const home = exists ? scope.find(name, ({ tables }) => tables)?.schema.name : undefined;
    return `relation ${home ?? name.schema ?? scope.session.searchPath[0] ?? ''}.${name.name}`;
  };
  switch (command.kind) {
    case 'drop':
      if (!isRemoval) return [];
      return command.targets.map((name) =>
        command.object === 'relation' ? relation(name, true) : `${command.object} ${name.name}`,
      );
    case 'create-table':
      return [relation(command.table, false)];
    case 'create-schema':
      return [`schema ${command.schema.name}`];
    case 'rename':
      return [
        command.object === 'relation'
          ? relation({ ...command.target, name: command.to.name }, true)
          : `${command.object} ${command.to.name}`,
      ];
    case 'set-schema':
      return [relation({ schema: command.to.name, name: command.target.name }, false)];
    case 'publication': {
      const own = `publication ${command.publication.name}`;
      if (command.verb === 'create') return [own];
      if (!isRemoval && command.verb !== 'add') return [];
      return command.items.map(
        (item) => `${own} ${item.kind === 'table' ? relation(item.table, true) : (item.schema ?? '')}`,
      );
    }
    case 'subscription': {
      const own = `subscription ${command.subscription.name}`;
      if (command.verb === 'create') return [own];
      return isRemoval || command.verb === 'add' ? command.publications.map(({ name }) => `${own} ${name}`) : [];
    }
    default:
      return [];
  }
}
