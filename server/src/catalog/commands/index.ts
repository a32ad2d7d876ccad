import type { Command } from '../../sql/command';
import { alterTable } from './alter-table';
import { createTable } from './create-table';
import {
  addEnumLabel,
  createEventTrigger,
  createExtension,
  createRoutine,
  createSchema,
  createType,
  renameEnumLabel,
  setRoutinePath,
} from './definitions';
import { dropObjects } from './drop';
import { attachIndex, createIndex } from './indexes';
import { dropPublications, renamePublication, runPublicationCommand } from './publication';
import { moveObject, renamePart } from './rename';
import type { Scope } from './scope';
import { dropSubscription, renameSubscription, runSubscriptionCommand } from './subscription';
import { changeTrigger, createTrigger } from './triggers';

/** Changes the catalog as the command would, or throws `Refused`. Session commands are not its business. */
export function applyDefinition(scope: Scope, command: Command): void {
  switch (command.kind) {
    case 'create-table':
      return createTable(scope, command);
    case 'create-index':
      return createIndex(scope, command);
    case 'alter-table':
      return alterTable(scope, command);
    case 'publication':
      return runPublicationCommand(scope, command);
    case 'subscription':
      return runSubscriptionCommand(scope, command);
    case 'attach-index':
      return attachIndex(scope, command.parent, command.index);
    case 'create-type':
      return createType(scope, command);
    case 'add-enum-label':
      return addEnumLabel(scope, command);
    case 'rename-enum-label':
      return renameEnumLabel(scope, command);
    case 'create-extension':
      return createExtension(scope, command);
    case 'create-event-trigger':
      return createEventTrigger(scope, command);
    case 'stop-event-trigger':
      return scope.journal.forget(scope.catalog.tableTriggers, command.name);
    case 'create-collation':
      return scope.journal.put(scope.catalog.collations, command.name, command.name);
    case 'create-routine':
      return createRoutine(scope, command);
    case 'set-routine-path':
      return setRoutinePath(scope, command);
    case 'create-trigger':
      return createTrigger(scope, command);
    case 'drop-trigger':
    case 'rename-trigger':
      return changeTrigger(scope, command);
    case 'rename-column':
    case 'rename-constraint':
      return renamePart(scope, command);
    case 'rename':
    case 'set-schema':
      if (command.object === 'publication') return renamePublication(scope, command.target, command.to);
      if (command.object === 'subscription') return renameSubscription(scope, command.target, command.to);
      return moveObject(scope, command);
    case 'drop':
      if (command.object === 'publication') return dropPublications(scope, command.targets, command.ifExists);
      if (command.object !== 'subscription') return dropObjects(scope, command);
      for (const target of command.targets) dropSubscription(scope, target, command.ifExists);
      return;
    case 'create-schema': {
      createSchema(scope, command);
      const { session } = scope;
      const { localPath } = session.transaction;
      session.transaction.localPath = [command.schema.name, ...session.searchPath];
      for (const element of command.elements) applyDefinition(scope, element);
      session.transaction.localPath = localPath;
    }
  }
}
