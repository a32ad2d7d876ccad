// What a statement does about transactions, known from its words so that it need not be parsed.
import type { Statement } from '../../sql/command';
import { tokenize } from '../../sql/lexer';

const MAY_CONTROL = /^(?:begin|start|commit|end|rollback|abort)\b/i;
const MAINTENANCE =
  /^(?:(?:create|drop)\s+(?:unique\s+)?index\s+concurrently|reindex\b[^;]*\bconcurrently|alter\s+system|vacuum)\b/i;
const OFF = "= '?(?:false|off|0)\\b";
const REFUSING = [
  `create subscription (?!.*\\b(?:connect|create_slot) ${OFF})`,
  'drop subscription ',
  `alter subscription \\S+ (?:refresh |(?:set|add|drop) publication (?!.*\\brefresh ${OFF})|set \\(.*\\b(?:failover|two_phase ${OFF}))`,
  '(?:create|drop) (?:database|tablespace) ',
];
const REFUSES_TRANSACTION = new RegExp(`^(?:${REFUSING.join('|')})`);

/** The statement's first tokens, parted by spaces. A quoted name is one word. */
export function wordsOf({ text }: Statement, limit: number): string {
  return tokenize(text, 0, text.length, limit)
    .map(({ kind, value }) => (kind === 'word' ? value : value.replace(/\s/g, '_')))
    .join(' ');
}

/** Whether the server refuses this statement in a transaction block. */
export function refusesTransaction(statement: Statement): boolean {
  return isMaintenance(statement) || REFUSES_TRANSACTION.test(wordsOf(statement, 200));
}

/** VACUUM, CREATE INDEX CONCURRENTLY and the like. */
export function isMaintenance({ text }: Statement): boolean {
  return MAINTENANCE.test(text);
}

/** `begin` if the statement leaves a transaction block open, and `end` if it closes one. */
export function transactionVerbOf(statement: Statement): 'begin' | 'end' | undefined {
  const command = MAY_CONTROL.test(statement.text) ? statement.command : undefined;
  if (command?.kind !== 'transaction') return undefined;
  if (command.verb === 'commit' || command.verb === 'rollback') return command.chain ? 'begin' : 'end';
  return command.verb === 'begin' ? 'begin' : undefined;
}
