import { quoteLiteral, quoteName } from '../../../postgres/quote';
import { isName, isSymbol, isWord, type Token, tokenize } from '../../../sql/lexer';

interface Leaf {
  readonly token: Token | undefined;
  readonly text: string;
  readonly isSpaced: boolean;
}

interface BracketedNodes {
  readonly brackets: '()' | '[]';
  readonly parts: readonly SyntaxNode[];
  readonly isSpaced: boolean;
}

type SyntaxNode = Leaf | BracketedNodes;

/** Most text needs no change, and a pull has some for every column. */
const MAY_NEED_TIDYING = /[\p{Cc}\u2028\u2029\\]|\(ARRAY\[| AND | OR /u;

/**
 * Puts SQL that the server wrote on one line, with control characters escaped, and in the form that the server
 * writes after reading it once more. Without that, `varchar IN (...)` and BETWEEN change with each dump and restore.
 */
export function tidy(sql: string): string {
  return MAY_NEED_TIDYING.test(sql) ? print(settle(nest(sql))) : sql;
}

function nest(sql: string): SyntaxNode[] {
  const enclosing: SyntaxNode[][] = [];
  let parts: SyntaxNode[] = [];
  let end = 0;
  for (const token of tokenize(sql)) {
    const isSpaced = token.start > end;
    end = token.end;
    if (isSymbol(token, '(') || isSymbol(token, '[')) {
      const inner: SyntaxNode[] = [];
      parts.push({ brackets: token.value === '(' ? '()' : '[]', parts: inner, isSpaced });
      enclosing.push(parts);
      parts = inner;
    } else if (isSymbol(token, ')') || isSymbol(token, ']')) parts = enclosing.pop() ?? parts;
    else parts.push({ token, text: spell(token, sql.slice(token.start, token.end)), isSpaced });
  }
  return parts;
}

function spell(token: Token, written: string): string {
  if (!/[\p{Cc}\u2028\u2029\\]/u.test(written)) return written;
  return token.kind === 'string' ? quoteLiteral(token.value) : quoteName(token.value);
}

function settle(parts: readonly SyntaxNode[]): SyntaxNode[] {
  const inner = parts.map((part) => ('parts' in part ? { ...part, parts: settle(part.parts) } : part));
  return flattenFirstOperand(castElements(inner));
}

/** The parser reads `(a AND b) AND c` as `a AND b AND c`. */
function flattenFirstOperand(parts: SyntaxNode[]): SyntaxNode[] {
  const [first, ...rest] = parts;
  const operator = ['and', 'or'].find((word) => isWord(tokenOf(rest[0]), word));
  const operands = inside(first, '()');
  return operator && operands?.some((part) => isWord(tokenOf(part), operator)) ? [...operands, ...rest] : parts;
}

/** The parser reads `(ARRAY[a, b])::t[]` as `ARRAY[(a)::t, (b)::t]`. */
function castElements(parts: SyntaxNode[]): SyntaxNode[] {
  const result: SyntaxNode[] = [];
  for (let at = 0; at < parts.length; at++) {
    const part = parts[at] as SyntaxNode;
    const array = inside(part, '()');
    const elements = array?.length === 2 && isWord(tokenOf(array[0]), 'array') ? inside(array[1], '[]') : undefined;
    const end = elements && isSymbol(tokenOf(parts[at + 1]), '::') ? endOfType(parts, at + 2) : at;
    if (elements && inside(parts[end], '[]')?.length === 0) {
      result.push(...castArray(elements, parts.slice(at + 1, end), part.isSpaced));
      at = end;
    } else result.push(part);
  }
  return result;
}

function castArray(elements: readonly SyntaxNode[], cast: readonly SyntaxNode[], isSpaced: boolean): SyntaxNode[] {
  const items: SyntaxNode[][] = [[]];
  for (const part of elements) {
    if (isSymbol(tokenOf(part), ',')) items.push([]);
    else items.at(-1)?.push(part);
  }
  const parts = items.flatMap((item, index): SyntaxNode[] => {
    const row = item.length === 2 && isWord(tokenOf(item[0]), 'array') ? inside(item[1], '[]') : undefined;
    const comma = index > 0 ? [{ token: undefined, text: ',', isSpaced: false }] : [];
    if (row) return [...comma, ...castArray(row, cast, index > 0)];
    return [...comma, { brackets: '()', parts: item, isSpaced: index > 0 }, ...cast];
  });
  return [
    { token: undefined, text: 'ARRAY', isSpaced },
    { brackets: '[]', parts, isSpaced: false },
  ];
}

/** Skips a type's words, dots and modifiers, as in `timestamp(3) with time zone`. */
function endOfType(parts: readonly SyntaxNode[], start: number): number {
  const isInType = (part: SyntaxNode | undefined): boolean =>
    part !== undefined && (inside(part, '()') ? !part.isSpaced : isName(tokenOf(part)) || isSymbol(tokenOf(part), '.'));
  let end = start;
  while (isInType(parts[end])) end++;
  return end;
}

function tokenOf(part: SyntaxNode | undefined): Token | undefined {
  return part && 'token' in part ? part.token : undefined;
}

function inside(part: SyntaxNode | undefined, brackets: BracketedNodes['brackets']): readonly SyntaxNode[] | undefined {
  return part && 'parts' in part && part.brackets === brackets ? part.parts : undefined;
}

function print(parts: readonly SyntaxNode[]): string {
  return parts
    .map((part, index) => {
      const text = 'parts' in part ? part.brackets.charAt(0) + print(part.parts) + part.brackets.charAt(1) : part.text;
      return index > 0 && part.isSpaced ? ` ${text}` : text;
    })
    .join('');
}
