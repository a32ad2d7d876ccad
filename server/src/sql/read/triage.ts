import type { Fragment } from '../../base/fragment';
import { LIMITS } from '../../base/limits';
import { type Command, OTHER_READ, OTHER_WRITE } from '../command';
import type { Parsers } from './block';
import { readDo, readRoutine } from './routine';
import { Tokens } from './tokens';
import { isReplication } from './unreadable';

const MODELLED = new Set([
  'table',
  'index',
  'view',
  'sequence',
  'schema',
  'type',
  'domain',
  'publication',
  'subscription',
]);
const MODIFIERS = [
  'or',
  'replace',
  'unique',
  'global',
  'local',
  'temp',
  'temporary',
  'unlogged',
  'materialized',
  'foreign',
  'recursive',
];
const PARSED = new Set([
  'begin',
  'start',
  'commit',
  'end',
  'rollback',
  'abort',
  'savepoint',
  'release',
  'prepare',
  'call',
]);
// These take no transaction id, so a slot can still be created after them.
const READS = new Set([
  'show',
  'lock',
  'explain',
  'listen',
  'unlisten',
  'notify',
  'discard',
  'deallocate',
  'declare',
  'fetch',
  'close',
  'checkpoint',
  'analyze',
  'vacuum',
  'values',
  'table',
  'load',
  'execute',
]);

// Enough for the longest head that is looked at: `MERGE INTO ONLY database.schema.table`.
const HEAD_TOKENS = 8;

/** The commonest statements that change no definition, told without so much as a token. */
export function isPlainWrite(text: string): boolean {
  return /^(?:grant|revoke|comment)\s/i.test(text) || (/^insert\s/i.test(text) && !isUpsert(text));
}

/** The command, where the first words tell it. Parsing costs most of a review, and most statements need none. */
export function triage(fragment: Fragment, parsers: Parsers): Command | undefined {
  const { text } = fragment;
  const head = new Tokens(fragment, HEAD_TOKENS);
  const verb = head.list[0]?.kind === 'word' ? head.list[0].value : undefined;
  if (verb === undefined || PARSED.has(verb)) return undefined;
  if (READS.has(verb)) return OTHER_READ;
  switch (verb) {
    case 'do':
      return readDo(new Tokens(fragment), parsers);
    case 'set':
    case 'reset':
      return /search_path|schema|\ball\b/i.test(text) ? undefined : OTHER_READ;
    case 'select':
    case 'with':
      // Only a load of data is this long.
      if (text.length > LIMITS.statementCharacters && !/replication_slot/i.test(text)) return OTHER_WRITE;
      return /\(|\binto\b/i.test(text) ? undefined : OTHER_READ;
    case 'update':
    case 'delete':
      return changeOfRows(head, [verb]);
    case 'insert':
      return isUpsert(text) ? changeOfRows(head, ['update']) : OTHER_WRITE;
    case 'merge':
      return changeOfRows(
        head,
        (['update', 'delete'] as const).filter((action) => new RegExp(`\\bthen\\s+${action}\\b`, 'i').test(text)),
      );
    case 'create':
    case 'alter':
    case 'drop': {
      const object = head.list[head.skipWords(1, ...MODIFIERS)]?.value ?? '';
      const isRoutine = object === 'function' || object === 'procedure';
      if (object === 'collation' && verb === 'create')
        return { kind: 'create-collation', name: head.qualifiedName(head.skipWords(2, 'if', 'not', 'exists')).name };
      if (isRoutine && verb === 'create') return readRoutine(new Tokens(fragment), parsers);
      if (MODELLED.has(object) || (verb === 'create' && ['extension', 'event', 'database'].includes(object)))
        return undefined;
      if (isRoutine ? verb === 'drop' : /search_path/i.test(text) && verb === 'alter') return undefined;
    }
  }
  return isReplication(head.words()) ? undefined : OTHER_WRITE;
}

// ON CONFLICT comes last, and the rows before it may be many and hold any text.
const isUpsert = (text: string): boolean => /\bdo\s+update\s+set\b/i.test(text.slice(-10_000));

function changeOfRows(head: Tokens, actions: ('update' | 'delete')[]): Command {
  const only = head.skipWords(1, 'from', 'into');
  const name = head.skipWords(only, 'only');
  return { kind: 'change-rows', table: head.qualifiedName(name), only: name > only, actions };
}
