// What acts when a change is applied: foreign keys, triggers that fire on a replica, and the functions behind them.
import { quoteLiteral, quoteName, quoteQualified } from '../../../postgres/quote';
import { isWord, tokenize } from '../../../sql/lexer';
import { routineKey } from './dependencies';
import type { ForeignKeyRow, RoutineBodyRow, TriggerRow } from './rows';
import { columnList, type PulledSchema } from './schema';
import { tidy } from './tidy';

const ACTIONS = { r: 'RESTRICT', c: 'CASCADE', n: 'SET NULL', d: 'SET DEFAULT' };

export function defineForeignKey(key: ForeignKeyRow, schema: PulledSchema): string[] {
  const [table, referenced] = [schema.relations.get(key.relation), schema.relations.get(key.referenced)];
  if (!table || !referenced || schema.comesWithExtension(table.key)) return [];
  const clauses = [
    `ALTER TABLE ${table.sqlName} ADD CONSTRAINT ${quoteName(key.name)} FOREIGN KEY ${columnList(table, key.columns)}`,
    `REFERENCES ${referenced.sqlName} ${columnList(referenced, key.referencedColumns)}`,
    ...(key.onUpdate === 'a' ? [] : [`ON UPDATE ${ACTIONS[key.onUpdate]}`]),
    ...(key.onDelete === 'a' ? [] : [`ON DELETE ${ACTIONS[key.onDelete]}`]),
    ...(key.isValidated ? [] : ['NOT VALID']),
  ];
  return [`${clauses.join(' ')};`];
}

/** The bits of `pg_trigger.tgtype`. */
const TRIGGER_BITS = { row: 1, before: 2, INSERT: 4, DELETE: 8, UPDATE: 16, TRUNCATE: 32 };
const EVENTS = ['INSERT', 'DELETE', 'UPDATE', 'TRUNCATE'] as const;

/** A trigger's condition and arguments are left out, since they may hold a secret. */
export function defineTrigger(trigger: TriggerRow, schema: PulledSchema): string[] {
  const table = schema.relations.get(trigger.relation);
  if (!table || schema.comesWithExtension(table.key)) return [];
  const has = (bit: keyof typeof TRIGGER_BITS): boolean => (trigger.type & TRIGGER_BITS[bit]) !== 0;
  const columns = trigger.columns.length > 0 ? ` OF ${columnList(table, trigger.columns).slice(1, -1)}` : '';
  const events = EVENTS.filter(has).map((event) => (event === 'UPDATE' ? event + columns : event));
  const name = quoteName(trigger.name);
  return [
    `CREATE TRIGGER ${name} ${has('before') ? 'BEFORE' : 'AFTER'} ${events.join(' OR ')} ON ${table.sqlName}`,
    `  FOR EACH ${has('row') ? 'ROW' : 'STATEMENT'} EXECUTE FUNCTION ${quoteQualified(trigger.routineSchema, trigger.routineName)}();`,
    `ALTER TABLE ${table.sqlName} ENABLE ${trigger.firing === 'A' ? 'ALWAYS' : 'REPLICA'} TRIGGER ${name};`,
  ];
}

/** Replaces stand-ins once nothing is left to call them. What such a body names need not exist. */
export function defineBodies({ rows, needed }: PulledSchema): string[] {
  const bodies = new Map(rows.routineBodies.map((row) => [routineKey(row.oid), row]));
  const replacements = rows.supports.flatMap(({ key, definitionSql }) => {
    const row = bodies.get(key);
    // The pull of a pull would otherwise replace a stand-in with itself.
    const isStandIn = row !== undefined && definitionSql.endsWith(` AS ${quoteLiteral(row.body)};`);
    return row && !isStandIn && needed.has(key) ? [replacement(tidy(definitionSql), row)] : [];
  });
  return replacements.length > 0 ? ['SET check_function_bodies = off;', ...replacements] : [];
}

function replacement(standIn: string, { language, searchPath, body }: RoutineBodyRow): string {
  const head = standIn.slice('CREATE '.length, standIn.lastIndexOf(' LANGUAGE '));
  const path = searchPath === null ? '' : ` SET search_path = ${searchPath === '""' ? "''" : tidy(searchPath)}`;
  return `CREATE OR REPLACE ${head} LANGUAGE ${language}${path} AS ${quoteLiteral(withoutText(body))};`;
}

/** A body's names on one line. Comments and strings go, except the name of a sequence or of the search path. */
function withoutText(body: string): string {
  const tokens = tokenize(body);
  const words = tokens.map((token, at) => {
    const space = at > 0 && tokens[at - 1]?.end !== token.start ? ' ' : '';
    const isHidden = token.kind === 'string' && !isWord(tokens[at - 2], 'nextval') && token.value !== 'search_path';
    return space + (isHidden ? "''" : body.slice(token.start, token.end));
  });
  return words.join('');
}
