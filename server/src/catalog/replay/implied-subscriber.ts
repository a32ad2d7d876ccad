import type { Command, QualifiedName } from '../../sql/command';
import type { Scope } from '../commands/scope';
import type { Catalog } from '../model/catalog';

/**
 * A tutorial-style file holds both sides with no directive between them. Its second CREATE TABLE of a name starts the
 * subscriber's part, and its next replication command ends it. This says which catalogs a command is meant for.
 */
export function catalogsFor(command: Command, scope: Scope, impliedSubscriber: Catalog): Catalog[] {
  const { catalog, session } = scope;
  if (isReplicationCommand(command)) {
    session.isOnImpliedSubscriber = false;
    return [catalog];
  }
  const isPublishing = catalog.publications.values().length > 0;
  const name = tableNamedBy(command);
  const table = name && scope.find(name, ({ tables }) => tables);
  if (command.kind === 'create-table' && table?.created && table.schema === scope.homeOf(command.table)) {
    session.isOnImpliedSubscriber = isPublishing;
    session.repeatedTable = scope.execution;
    return [impliedSubscriber];
  }
  // `DROP TABLE IF EXISTS` of a table that was just published only clears the way for the subscriber's own.
  if (command.kind === 'drop' && command.ifExists && table?.publicationTables.values().length)
    session.isOnImpliedSubscriber = true;
  if (session.isOnImpliedSubscriber) return [impliedSubscriber];
  return table && impliedSubscriber.table(table.schema.name, table.name) ? [catalog, impliedSubscriber] : [catalog];
}

function isReplicationCommand(command: Command): boolean {
  const subject = 'object' in command ? command.object : command.kind;
  return subject === 'publication' || subject === 'subscription';
}

function tableNamedBy(command: Command): QualifiedName | undefined {
  if ('table' in command) return command.table;
  return command.kind === 'drop' && command.object === 'relation' ? command.targets[0] : undefined;
}
