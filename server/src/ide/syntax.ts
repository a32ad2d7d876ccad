// What may come next in a half-typed replication statement. Hovers ask the same of the tokens before a word.
import { isName, isSymbol, isWord, type Token } from '../sql/lexer';
import type { OptionList } from './option-lists';

export interface WrittenName {
  readonly schema: string | undefined;
  readonly name: string;
}

/** An ADD to, or a DROP from, the members of the publication or subscription `owner`. */
export interface MemberChange {
  readonly verb: 'add' | 'drop';
  readonly owner: string;
}

export type CompletionPlace =
  | { kind: 'keyword' | 'new-name' | 'connection' }
  | { kind: 'schema'; change: MemberChange | undefined }
  /** `given` are those that the list already names. */
  | { kind: 'publication'; of: 'node' | 'publisher'; given: readonly string[]; change: MemberChange | undefined }
  | { kind: 'subscription' }
  | { kind: 'table'; schema: string | undefined; given: readonly WrittenName[]; change: MemberChange | undefined }
  | { kind: 'column-list'; table: WrittenName; given: readonly string[] }
  | { kind: 'filter' | 'identity' | 'identity-index'; table: WrittenName }
  | { kind: 'option'; list: OptionList; given: readonly string[] }
  | { kind: 'value'; list: OptionList; option: string };

export interface Expectation {
  readonly place: CompletionPlace;
  /** The keywords that may stand there too. */
  readonly keywords: readonly string[];
  /** The statement so far: see `outline`. */
  readonly shape: string;
  /** The publication, subscription or table that the statement is about. */
  readonly subject: WrittenName | undefined;
}

/** A word, a name with its schema, a literal, or a pair of parentheses with what is in it. */
interface SyntaxUnit extends WrittenName {
  readonly symbol: string;
}

const SLOT_READER = /^pg_logical_slot_(?:get|peek)_(?:binary_)?changes$/;

/** Undefined where the statement has nothing to do with replication. */
export function expectationAfter(tokens: readonly Token[]): Expectation | undefined {
  const slotOption = slotOptionAfter(tokens);
  if (slotOption) return { place: slotOption, keywords: [], shape: '', subject: undefined };
  const head = tokens.findLastIndex((_, at) => startsStatement(tokens, at));
  if (head < 0) return undefined;
  const { pieces, open, qualifier } = outline(tokens.slice(head));
  const subject = pieces.slice(2).find(({ symbol }) => !['if', 'exists', 'only'].includes(symbol));
  // The subject may be named like a keyword.
  const shape = pieces.map((piece) => (piece === subject && piece.symbol !== ',' ? '_' : piece.symbol)).join(' ');
  if (open) {
    const place = placeInParentheses(shape, pieces, open);
    return place && { place, keywords: [], shape, subject };
  }
  const [, kind, keywords = ''] = GRAMMAR.find(([pattern]) => pattern.test(shape)) ?? [];
  const place = completionPlace(kind ?? 'keyword', pieces, subject, qualifier);
  return { place, keywords: keywords && qualifier === undefined ? keywords.split('|') : [], shape, subject };
}

/** `DROP PUBLICATION` is also a clause of ALTER SUBSCRIPTION. */
function startsStatement(tokens: readonly Token[], at: number): boolean {
  if (isWord(tokens[at], 'alter') && isWord(tokens[at + 1], 'table')) return true;
  const isClause = isWord(tokens[at - 3], 'alter') && isWord(tokens[at - 2], 'subscription');
  return (
    isWord(tokens[at], 'create', 'alter', 'drop') && isWord(tokens[at + 1], 'publication', 'subscription') && !isClause
  );
}

/**
 * Reduces tokens to symbols: a word stays, any other name is `_`, a literal is `'` and closed parentheses are `()`.
 * `open` is what follows a parenthesis that is still open, and `qualifier` a name that a final dot follows.
 */
function outline(tokens: readonly Token[]): { pieces: SyntaxUnit[]; open?: readonly Token[]; qualifier?: string } {
  const pieces: SyntaxUnit[] = [];
  let depth = 0;
  let opened = 0;
  for (const [at, token] of tokens.entries()) {
    const { kind, value: name } = token;
    if (isSymbol(token, '(') && depth++ === 0) opened = at;
    if (depth > 0) {
      if (isSymbol(token, ')') && --depth === 0) pieces.push({ symbol: '()', schema: undefined, name });
    } else if (isSymbol(tokens[at - 1], '.') && isName(token)) {
      pieces.push({ symbol: '_', schema: pieces.pop()?.name, name });
    } else if (!isSymbol(token, '.')) {
      const symbol = kind === 'string' ? "'" : kind === 'quoted' || kind === 'placeholder' ? '_' : name;
      pieces.push({ symbol, schema: undefined, name });
    }
  }
  if (depth > 0) return { pieces, open: tokens.slice(opened + 1) };
  return { pieces, qualifier: isSymbol(tokens.at(-1), '.') ? pieces.pop()?.name : undefined };
}

type Next = Exclude<CompletionPlace['kind'], 'column-list' | 'filter' | 'option' | 'value'> | 'published';

const MEMBERS = '^\\w+ publication _ (?:for|add|set|drop)';
const row = (pattern: string, next: Next, keywords?: string): [RegExp, Next, string | undefined] => [
  new RegExp(`${pattern}$`),
  next,
  keywords,
];

/** The first row that fits the shape says what follows. */
const GRAMMAR = [
  row('^create \\w+', 'new-name'),
  row('^alter publication', 'publication'),
  row('^drop publication(?: if exists|.* ,)?', 'publication'),
  row('^(?:alter subscription|drop subscription(?: if exists)?)', 'subscription'),

  row('^create publication _', 'keyword', 'FOR TABLE|FOR ALL TABLES|FOR TABLES IN SCHEMA|WITH'),
  row('^create publication _ for', 'keyword', 'TABLE|ALL TABLES|TABLES IN SCHEMA'),
  row('^create publication _ for all', 'keyword', 'TABLES'),
  row('^create publication _ for all tables', 'keyword', 'WITH'),
  row(
    '^alter publication _',
    'keyword',
    'ADD TABLE|SET TABLE|DROP TABLE|ADD TABLES IN SCHEMA|SET TABLES IN SCHEMA|DROP TABLES IN SCHEMA|SET|RENAME TO|OWNER TO',
  ),
  row(MEMBERS, 'keyword', 'TABLE|TABLES IN SCHEMA'),
  row(`${MEMBERS}(?: .* ,)? tables`, 'keyword', 'IN SCHEMA'),
  row(`${MEMBERS}(?: .* ,)? tables in`, 'keyword', 'SCHEMA'),
  row(`${MEMBERS} .*\\bin schema(?: \\S+ ,)*`, 'schema', 'CURRENT_SCHEMA'),
  row(`${MEMBERS}(?: .* ,)? table`, 'table', 'ONLY'),
  row(`${MEMBERS} .* only`, 'table'),
  row(`${MEMBERS} .* ,`, 'table', 'ONLY|TABLES IN SCHEMA'),
  row(`${MEMBERS} .* (?:with|where|with \\(\\))`, 'keyword'),
  row('^create publication _ for .*(?:where \\(\\)|in schema(?: \\S+ ,)* \\S+)', 'keyword', 'WITH'),
  row('^create publication _ for .*', 'keyword', 'WHERE|WITH'),
  row('^alter publication _ .*(?:where \\(\\)|in schema(?: \\S+ ,)* \\S+)', 'keyword'),
  row('^alter publication _ (?:add|set) tables? .*', 'keyword', 'WHERE'),

  row('^create subscription _', 'keyword', 'CONNECTION'),
  row('^\\w+ subscription _ connection', 'connection'),
  row("^create subscription _ connection .*['_]", 'keyword', 'PUBLICATION'),
  row(
    '^alter subscription _',
    'keyword',
    'REFRESH PUBLICATION|ENABLE|DISABLE|SET|ADD PUBLICATION|SET PUBLICATION|DROP PUBLICATION|CONNECTION|SKIP|RENAME TO|OWNER TO',
  ),
  row('^alter subscription _ (?:set|add|drop|refresh)', 'keyword', 'PUBLICATION'),
  row('^alter subscription _ refresh publication', 'keyword', 'WITH'),
  row('^\\w+ subscription _ .* publication(?: \\S+ ,)*', 'published'),
  row('^\\w+ subscription _ .* publication(?: \\S+ ,)* (?!with)\\S+', 'keyword', 'WITH'),

  row('^alter table .* replica', 'keyword', 'IDENTITY'),
  row('^alter table .* replica identity', 'identity', 'DEFAULT|USING INDEX|FULL|NOTHING'),
  row('^alter table .* replica identity using', 'keyword', 'INDEX'),
  row('^alter table .* replica identity using index', 'identity-index'),
  row('^alter table(?: if exists)?(?: only)? _(?: .* ,)?', 'keyword', 'REPLICA IDENTITY'),
];

function completionPlace(
  next: Next,
  pieces: readonly SyntaxUnit[],
  subject: WrittenName | undefined,
  schema: string | undefined,
): CompletionPlace {
  const [verb, ...list] = pieces.slice(3);
  const change: MemberChange | undefined =
    subject && (verb?.symbol === 'add' || verb?.symbol === 'drop')
      ? { verb: verb.symbol, owner: subject.name }
      : undefined;
  switch (next) {
    case 'schema':
      return { kind: next, change };
    case 'publication':
    case 'published': {
      const given = pieces
        .slice(pieces.findIndex(({ symbol }) => symbol === 'publication') + 1)
        .map(({ name }) => name);
      return { kind: 'publication', of: next === 'published' ? 'publisher' : 'node', given, change };
    }
    case 'table': {
      const given = list.filter((_, at) => ['table', 'only', ','].includes(list[at - 1]?.symbol ?? ''));
      return { kind: next, schema, given, change };
    }
    case 'identity':
    case 'identity-index':
      return subject ? { kind: next, table: subject } : { kind: 'keyword' };
    default:
      return { kind: next };
  }
}

const LIST_OPENINGS: [RegExp, OptionList][] = [
  [/^(?:create publication .* with|alter publication _ set)$/, 'publication'],
  [/^create subscription .* with$/, 'create'],
  [/^alter subscription _ set$/, 'options'],
  [/^alter subscription _ skip$/, 'skip'],
  [/^alter subscription _ refresh .* with$/, 'refresh'],
  [/^alter subscription .* with$/, 'set'],
];

function placeInParentheses(
  shape: string,
  pieces: readonly SyntaxUnit[],
  open: readonly Token[],
): CompletionPlace | undefined {
  const list = LIST_OPENINGS.find(([pattern]) => pattern.test(shape))?.[1];
  const startsItem = (at: number): boolean => at === 0 || isSymbol(open[at - 1], ',');
  const given = open.filter((_, at) => startsItem(at)).map(({ value }) => value);
  if (list && startsItem(open.length)) return { kind: 'option', list, given };
  if (list) return isSymbol(open.at(-1), '=') ? { kind: 'value', list, option: given.at(-1) ?? '' } : undefined;

  const table = new RegExp(`${MEMBERS} `).test(shape) ? lastTable(pieces) : undefined;
  if (!table) return undefined;
  return shape.endsWith(' where') ? { kind: 'filter', table } : { kind: 'column-list', table, given };
}

function lastTable(pieces: readonly SyntaxUnit[]): WrittenName | undefined {
  return pieces.findLast(({ symbol }) => !['where', '()', '*'].includes(symbol));
}

/** After the slot, the position and the row limit come pairs of an option and its value, as arguments or in an array. */
function slotOptionAfter(tokens: readonly Token[]): CompletionPlace | undefined {
  const call = tokens.findLastIndex((token, at) => SLOT_READER.test(token.value) && isSymbol(tokens[at + 1], '('));
  if (call < 0) return undefined;
  const args: (Token | undefined)[] = [undefined];
  let depth = 0;
  for (const token of tokens.slice(call + 2)) {
    if (isSymbol(token, '(')) depth++;
    else if (isSymbol(token, ')') && --depth < 0) return undefined;
    else if (isSymbol(token, ',') && depth === 0) args.push(undefined);
    else if (token.kind === 'string') args[args.length - 1] ??= token;
  }
  const options = args.slice(3);
  if (options.length === 0 || depth > 0) return undefined;
  const given = options.flatMap((token, at) => (at % 2 === 0 ? (token?.value ?? []) : []));
  return options.length % 2 === 1
    ? { kind: 'option', list: 'pgoutput', given }
    : { kind: 'value', list: 'pgoutput', option: options.at(-2)?.value ?? '' };
}
