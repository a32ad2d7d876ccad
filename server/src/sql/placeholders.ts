import { Fragment, type Piece } from '../base/fragment';
import { quoteLiteral } from '../postgres/quote';
import { isSymbol, isWord, type Token, tokenize } from './lexer';

/** Stands in dynamic SQL for a value that cannot be known. Unlike a named placeholder, it may differ each time. */
export const HOLE = '${?}';

/** psql's variables, as `\set` left them. */
export type PsqlVariables = ReadonlyMap<string, string>;

/** Whether a name or a string has a part that a tool fills in. psql's `:name` is read as `${name}`. */
export function hasPlaceholder(text: string): boolean {
  return /\$\{[^}\s]*\}|\{\{.*?\}\}/.test(text);
}

/** The text with each placeholder made a quoted name or a string, so that it parses. Undefined if it has none. */
export function maskPlaceholders(fragment: Fragment, variables: PsqlVariables): Fragment | undefined {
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
