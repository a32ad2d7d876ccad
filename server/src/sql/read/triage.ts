import type { Fragment } from '../../base/fragment';
import { LIMITS } from '../../base/limits';
import { type Command, OTHER_READ, OTHER_WRITE, type RowAction } from '../command';
import { bareRelation } from '../definitions';
import { isName } from '../lexer';
import { hasPlaceholder } from '../templates';
import type { Parsers } from './block';
import { readDo, readRoutine, readRoutinePath } from './routine';
import { Tokens } from './tokens';
import { readTrigger } from './trigger';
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
  'constraint',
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

// Enough for the longest head that is looked at: `CREATE MATERIALIZED VIEW IF NOT EXISTS database.schema.view AS`.
const HEAD_TOKENS = 12;

/** The commonest statements that change no definition, told without so much as a token. */
export function isPlainWrite(text: string): boolean {
  return /^(?:grant|revoke|comment)\s/i.test(text);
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
      if (/session_replication_role/i.test(text))
        return { kind: 'replication-role', isReplica: /\breplica\b/i.test(text) };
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
      return changeOfRows(head, isUpsert(text) ? ['insert', 'update'] : ['insert']);
    case 'copy':
      return readCopy(new Tokens(fragment));
    case 'truncate':
      return readTruncate(new Tokens(fragment));
    case 'merge':
      return changeOfRows(
        head,
        (['insert', 'update', 'delete'] as const).filter((action) =>
          new RegExp(`\\bthen\\s+${action}\\b`, 'i').test(text),
        ),
      );
    case 'create':
    case 'alter':
    case 'drop': {
      const object = head.list[head.skipWords(1, ...MODIFIERS)]?.value ?? '';
      const isRoutine = object === 'function' || object === 'procedure' || object === 'routine';
      if (object === 'collation' && verb === 'create')
        return { kind: 'create-collation', name: head.qualifiedName(head.skipWords(2, 'if', 'not', 'exists')).name };
      if (object === 'view' && verb === 'create') return readView(head);
      if (isRoutine && verb === 'create') return readRoutine(new Tokens(fragment), parsers);
      if (isRoutine && verb === 'alter' && /search_path|\breset\s+all\b/i.test(text))
        return readRoutinePath(new Tokens(fragment));
      if (object === 'event' && (verb === 'drop' || (verb === 'alter' && head.isWord(4, 'disable'))))
        return { kind: 'stop-event-trigger', name: head.name(head.skipWords(3, 'if', 'exists')).name };
      if (object === 'trigger') return readTrigger(new Tokens(fragment));
      if (
        MODELLED.has(object) ||
        hasPlaceholder(object) ||
        (verb === 'create' && ['extension', 'event', 'database'].includes(object))
      )
        return undefined;
      if (
        isRoutine
          ? verb === 'drop' || /\b(?:rename|schema)\s/i.test(text)
          : /search_path/i.test(text) && verb === 'alter'
      )
        return undefined;
    }
  }
  return isReplication(head.words()) ? undefined : OTHER_WRITE;
}

/** Only a view's name matters, and its query is among the dearest things to parse. A templated name needs the parser. */
function readView(head: Tokens): Command | undefined {
  const view = head.findWord(1, 'view');
  const ifNotExists = head.isWord(view + 1, 'if') && head.isWord(view + 2, 'not');
  const name = view + (ifNotExists ? 4 : 1);
  const isSpelledOut = head.list.slice(name, head.endOfName(name) + 1).every(({ kind }) => kind !== 'placeholder');
  if (!isName(head.list[name]) || !isSpelledOut || !head.isWord(head.endOfName(name) + 1, 'as')) return undefined;
  const kind = head.isWord(view - 1, 'materialized') ? 'materialized view' : 'view';
  const persistence = head.findWord(1, 'temp', 'temporary') < view ? 'temporary' : 'permanent';
  return bareRelation(head.qualifiedName(name), kind, persistence, ifNotExists || head.isWord(2, 'replace'));
}

// ON CONFLICT comes last, and the rows before it may be many and hold any text.
const isUpsert = (text: string): boolean => /\bdo\s+update\s+set\b/i.test(text.slice(-10_000));

function changeOfRows(head: Tokens, actions: RowAction[]): Command {
  const only = head.skipWords(1, 'from', 'into');
  const name = head.skipWords(only, 'only');
  return { kind: 'change-rows', table: head.qualifiedName(name), only: name > only, actions };
}

function readCopy(tokens: Tokens): Command {
  const direction = tokens.findWord(1, 'from', 'to');
  return tokens.isWord(direction, 'from') ? changeOfRows(tokens, ['insert']) : OTHER_READ;
}

function readTruncate(tokens: Tokens): Command {
  const tables = tokens.items(tokens.skipWords(1, 'table'), tokens.last).map(([first]) => ({
    table: tokens.qualifiedName(tokens.skipWords(first, 'only')),
    only: tokens.isWord(first, 'only'),
  }));
  return { kind: 'truncate', tables, cascade: tokens.isWord(tokens.last, 'cascade') };
}
