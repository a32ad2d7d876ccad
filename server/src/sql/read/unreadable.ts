import { nearest } from '../../base/spelling';
import { mayHoldSecret } from '../../postgres/secrets';
import type { Unreadable } from '../command';
import type { ParseError } from './ast';
import { readSketch } from './sketch';
import type { Tokens } from './tokens';

export function readUnreadable({ error, offset }: ParseError, tokens: Tokens, isTemplate: boolean): Unreadable {
  const at = offset === undefined ? 0 : tokens.atOffset(offset);
  const { file, start, end } = tokens.span(at);
  const lineEnd = file.text.slice(start, end).search(/[\r\n]/);
  return {
    kind: 'unreadable',
    error: withoutSecret(error, at, tokens),
    span: { file, start, end: lineEnd < 0 ? end : start + lineEnd },
    isReplication: isReplication(tokens.words()),
    isTemplate,
    lacksSemicolon: false,
    sketch: readSketch(tokens),
  };
}

/** Misspelt keywords count, since they are a common reason why the statement does not parse. */
export function isReplication([verb = '', object = '', ...rest]: readonly string[]): boolean {
  if (['create', 'alter', 'drop'].includes(nearest(verb, ['create', 'alter', 'drop']) ?? '')) {
    const subject = object === 'or' ? (rest[1] ?? '') : object;
    // RisingWave has a CREATE SUBSCRIPTION ... FROM of its own.
    if (subject === 'subscription' && rest.includes('from') && !rest.includes('publication')) return false;
    if (nearest(subject, ['publication', 'subscription'])) return true;
  }
  if (verb === 'alter' && object === 'table') {
    return rest.some(
      (word, at) =>
        at > 0 &&
        nearest(`${word} ${rest[at + 1] ?? ''}`, ['replica identity', 'replica full', 'replication identity']),
    );
  }
  return (
    verb === 'select' && [object, ...rest].some((word) => /^pg_(create_logical|drop)_replication_slot$/.test(word))
  );
}

/** The server quotes the token at fault, which in a connection string can be a password or part of one. */
function withoutSecret(error: string, at: number, tokens: Tokens): string {
  const [, lead, quoted] = /^([^]*? at or near )"([^]*)"$/.exec(error) ?? [];
  if (lead === undefined || quoted === undefined) return error;
  const through = tokens.fragment.text.slice(0, tokens.list[at]?.end);
  const isHarmless = /^(publication|with|connection|[;(),])$/i.test(quoted) || !mayHoldSecret(through + quoted);
  const firstLine = quoted
    .split(/[\r\n]/, 1)
    .join('')
    .slice(0, 60);
  return `${lead}"${isHarmless ? firstLine : '...'}"`;
}
