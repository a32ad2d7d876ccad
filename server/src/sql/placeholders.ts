import { Fragment, type Piece } from '../base/fragment';
import { quoteLiteral } from '../postgres/quote';
import { isSymbol, isWord, type Token, tokenize } from './lexer';
import { branchWordOf, TEMPLATE_TAG } from './templates';

export { hasPlaceholder } from './templates';

/** Stands in dynamic SQL for a value that cannot be known. Unlike a named placeholder, it may differ each time. */
export const HOLE = '${?}';

/** Matches `HOLE`, and the numbered holes of which more is known. */
export const ANY_HOLE = /\$\{\?[\d.]*\}/g;

export const hasHole = (text: string): boolean => text.includes('${?');

/** psql's variables, as `\set` left them. */
export type PsqlVariables = ReadonlyMap<string, string>;

/** The text with its template tags blanked and each placeholder made a name or a string. Undefined if it has neither. */
export function maskPlaceholders(fragment: Fragment, variables: PsqlVariables): Fragment | undefined {
  const untagged = withoutTags(fragment);
  return maskTokens(untagged ?? fragment, variables) ?? untagged;
}

/** Of the arms of a template's `if`, the first is kept. */
function withoutTags(fragment: Fragment): Fragment | undefined {
  const pieces: Piece[] = [];
  let done = 0;
  let isInElse = false;
  for (const { index, 0: tag } of fragment.text.matchAll(new RegExp(TEMPLATE_TAG, 'g'))) {
    if (!isInElse) pieces.push(fragment.piece(done, index));
    done = index + tag.length;
    pieces.push({ text: ' ', place: fragment.span(index, done) });
    const word = branchWordOf(tag);
    isInElse = word === 'else' || (isInElse && word !== 'endif');
  }
  const [first, ...rest] = pieces;
  return first && new Fragment([first, ...rest, fragment.piece(done, fragment.text.length)]);
}

function maskTokens(fragment: Fragment, variables: PsqlVariables): Fragment | undefined {
  const tokens = tokenize(fragment.text);
  const pieces: Piece[] = [];
  let done = 0;
  let brackets = 0;
  for (const [index, token] of tokens.entries()) {
    if (token.start < done) continue;
    if (isSymbol(token, '[')) brackets++;
    if (isSymbol(token, ']')) brackets--;
    const next = tokens[index + 1];
    const variable = isSymbol(token, ':') && brackets === 0 && next?.start === token.end ? next : undefined;
    const wantsString = isWord(tokens[index - 1], 'connection');
    const text = variable
      ? fillVariable(fragment.text, variable, variables, wantsString)
      : mask(fragment.text, token, wantsString);
    if (text === undefined) continue;
    const { end } = variable ?? token;
    pieces.push(fragment.piece(done, token.start), { text, place: fragment.span(token.start, end) });
    done = end;
  }
  const [first, ...rest] = pieces;
  return first && new Fragment([first, ...rest, fragment.piece(done, fragment.text.length)]);
}

function mask(text: string, token: Token, wantsString: boolean): string | undefined {
  // envsubst's `$NAME` lexes as a stray dollar sign and a word.
  const isShellVariable = token.kind === 'word' && text[token.start - 1] === '$';
  if (isSymbol(token, '$') && /^[A-Za-z_]/.test(text.charAt(token.end))) return '';
  if (token.kind !== 'placeholder' && !isShellVariable) return undefined;
  const name = isShellVariable ? `\${${text.slice(token.start, token.end)}}` : token.value;
  return wantsString ? quoteLiteral(name) : asName(name);
}

function fillVariable(text: string, token: Token, variables: PsqlVariables, wantsString: boolean): string | undefined {
  if (token.kind !== 'word' && token.kind !== 'string' && token.kind !== 'quoted') return undefined;
  const name = token.kind === 'word' ? text.slice(token.start, token.end) : token.value;
  const value = variables.get(name);
  if (token.kind === 'word' && value !== undefined) return value;
  const filled = value ?? `\${${name}}`;
  return token.kind === 'string' || wantsString ? quoteLiteral(filled) : asName(filled);
}

function asName(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}
