import { type Command, OTHER_WRITE } from '../command';
import type { Tokens } from './tokens';

const EVENTS = ['insert', 'update', 'delete', 'truncate'] as const;

/** CREATE, ALTER and DROP TRIGGER. Histories hold many, and their tokens tell enough without a parse. */
export function readTrigger(tokens: Tokens): Command {
  const nameAt = tokens.skipWords(tokens.findWord(1, 'trigger') + 1, 'if', 'exists');
  const on = tokens.findWord(nameAt + 1, 'on');
  if (on >= tokens.last) return OTHER_WRITE;
  const name = tokens.name(nameAt);
  const table = tokens.qualifiedName(on + 1);
  if (tokens.isWord(0, 'drop')) return { kind: 'drop-trigger', table, name: name.name };
  if (tokens.isWord(0, 'alter')) {
    return tokens.isWord(tokens.last - 2, 'rename')
      ? { kind: 'rename-trigger', table, name: name.name, newName: tokens.name(tokens.last).name }
      : OTHER_WRITE;
  }
  const each = tokens.skipWords(tokens.findWord(on, 'for') + 1, 'each');
  return {
    kind: 'create-trigger',
    name,
    table,
    events: EVENTS.filter((event) => tokens.findWord(nameAt + 1, event) < on),
    namesColumns: tokens.isWord(tokens.findWord(nameAt + 1, 'update') + 1, 'of'),
    isRowLevel: tokens.isWord(each, 'row'),
    routine: tokens.qualifiedName(tokens.findWord(on + 2, 'execute') + 2),
  };
}
