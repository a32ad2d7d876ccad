import type { Fragment } from '../../base/fragment';
import type { QualifiedName } from '../command';
import { isName } from '../lexer';
import { Tokens } from './tokens';

/** A name that a routine's body looks up as it runs. */
export interface BodyName extends QualifiedName {
  /** A `relation` is sure to be one. A `routine` or a `type` is only what the name's place suggests. */
  readonly kind: 'relation' | 'routine' | 'type';
}

const READS_TABLES = ['select', 'perform', 'delete', 'update'];
const NO_TABLE = ['lateral', 'select', 'rows', 'set', 'of', 'on', 'values', 'skip', 'nowait'];

/** The names in SQL or PL/pgSQL, and in the plain strings that it hands to EXECUTE. Those that it defines are left out. */
export function namesInBody(body: Fragment): BodyName[] {
  const tokens = new Tokens(body);
  const names: BodyName[] = [];
  const own = new Set<string>();
  /** For each open parenthesis, whether a FROM there lists tables, as it does not in `extract(day FROM at)`. */
  const inQuery = [false];
  for (const [at, token] of tokens.list.entries()) {
    if (tokens.isSymbol(at, '(')) inQuery.push(false);
    else if (tokens.isSymbol(at, ')')) inQuery.pop();
    else if (tokens.isSymbol(at, ';')) inQuery.splice(0, Infinity, false);
    else if (tokens.isWord(at, ...READS_TABLES)) inQuery.splice(-1, 1, true);
    if (token.kind === 'string') names.push(...namesInString(tokens, at));
    if (!isName(token) || tokens.isSymbol(at - 1, '.')) continue;
    const after = tokens.closing(tokens.endOfName(at) + 1);
    const definition = tokens.isSymbol(after, ')') ? after + 1 : after;
    const isQuery =
      tokens.isWord(definition, 'as') && tokens.isSymbol(tokens.skipWords(definition + 1, 'not', 'materialized'), '(');
    const isTemporary = tokens.isWord(at - 2, 'temp', 'temporary') || tokens.isWord(at - 5, 'temp', 'temporary');
    if (isQuery || isTemporary) own.add(token.value);
    const kind = kindAt(tokens, at, inQuery.at(-1) === true);
    if (kind === 'column') names.push({ kind: 'relation', ...ownerOfColumn(tokens, at) });
    else if (kind) names.push({ kind, ...tokens.qualifiedName(at) });
  }
  return names.filter(({ schema, name }) => schema !== undefined || !own.has(name));
}

/** `column` is that of `t.c%TYPE`. */
function kindAt(tokens: Tokens, at: number, isInQuery: boolean): BodyName['kind'] | 'column' | undefined {
  const end = tokens.endOfName(at);
  const before = tokens.isWord(at - 1, 'only') ? at - 2 : at - 1;
  if (tokens.isWord(at, 'only', ...NO_TABLE)) return undefined;
  if (tokens.isSymbol(end + 1, '%') && tokens.isWord(end + 2, 'rowtype')) return 'relation';
  if (tokens.isSymbol(end + 1, '%') && tokens.isWord(end + 2, 'type'))
    return end > at && !tokens.isWord(at, 'new', 'old') ? 'column' : undefined;
  if (tokens.isWord(before, 'into') && tokens.isWord(before - 1, 'insert', 'merge')) return 'relation';
  if (tokens.isSymbol(end + 1, '(')) return 'routine';
  const isUpdated = tokens.isWord(before, 'update') && [1, 2, 3].some((next) => tokens.isWord(end + next, 'set'));
  const isRead = isInQuery && tokens.isWord(before, 'from', 'join') && !tokens.isWord(before - 1, 'distinct');
  const isEmptied =
    !tokens.isWord(at, 'table') && tokens.isWord(tokens.isWord(before, 'table') ? before - 1 : before, 'truncate');
  if (isUpdated || isRead || isEmptied || (tokens.isWord(before, 'view') && tokens.isWord(before - 2, 'refresh')))
    return 'relation';
  const isDeclared = isName(tokens.list[at - 1]) && (tokens.isSymbol(at - 2, ';') || tokens.isWord(at - 2, 'declare'));
  return tokens.isSymbol(at - 1, '::') || (isDeclared && at < tokens.findWord(0, 'begin')) ? 'type' : undefined;
}

function ownerOfColumn(tokens: Tokens, at: number): QualifiedName {
  const table = tokens.endOfName(at) - 2;
  return { ...tokens.name(table), schema: table > at ? tokens.name(table - 2).name : undefined };
}

function namesInString(tokens: Tokens, at: number): BodyName[] {
  const isArgumentOf = (...routines: string[]): boolean =>
    tokens.isSymbol(at - 1, '(') && tokens.isWord(at - 2, ...routines);
  const contents = (): Fragment => tokens.literal(at);
  if (isArgumentOf('nextval', 'currval', 'setval') && !tokens.isSymbol(at + 1, '||')) {
    const inner = new Tokens(contents());
    return isName(inner.list[0]) ? [{ kind: 'relation', ...inner.qualifiedName(0) }] : [];
  }
  if (!tokens.isWord(isArgumentOf('format') ? at - 3 : at - 1, 'execute')) return [];
  // A name at the end of the string, or before a `%`, goes on in a value.
  const { whole } = contents();
  const isWhole = ({ span }: BodyName): boolean => {
    const next = span.file.text.charAt(span.end);
    return next !== '%' && next !== '.' && (span.end < whole.end || !tokens.isSymbol(at + 1, '||'));
  };
  return namesInBody(contents()).filter(isWhole);
}
