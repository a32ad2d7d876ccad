import type { Command, QualifiedName } from '../sql/command';
import type { Catalog } from './catalog';
import type { Scope } from './scope';

/**
 * A tutorial-style file holds both sides with no directive between them. Its second CREATE TABLE of a name starts the
 * subscriber's part, and its next replication command ends it. This says which catalogs a command is meant for.
 */
export function catalogsFor(command: Command, scope: Scope, twin: Catalog): Catalog[] {
  const { catalog, session } = scope;
  if (isReplicationCommand(command)) {
    session.isOnTwin = false;
    return [catalog];
  }
  const isPublishing = catalog.publications.values().length > 0;
  const name = tableNamedBy(command);
  const table = name && scope.find(name, ({ tables }) => tables);
  if (command.kind === 'create-table' && table?.created && table.schema === scope.homeOf(command.table)) {
    session.isOnTwin = isPublishing;
    session.repeatedTable = scope.step;
    return [twin];
  }
  // `DROP TABLE IF EXISTS` of a table that was just published only clears the way for the subscriber's own.
  if (command.kind === 'drop' && command.ifExists && table?.listings.values().length) session.isOnTwin = true;
  if (session.isOnTwin) return [twin];
  return table && twin.table(table.schema.name, table.name) ? [catalog, twin] : [catalog];
}

function isReplicationCommand(command: Command): boolean {
  const subject = 'object' in command ? command.object : command.kind;
  return subject === 'publication' || subject === 'subscription';
}

function tableNamedBy(command: Command): QualifiedName | undefined {
  if ('table' in command) return command.table;
  return command.kind === 'drop' && command.object === 'relation' ? command.targets[0] : undefined;
}
