import { type Expr, nodesOf, type Query } from '../../sql/expression';
import { type NameTest, wildcardTest } from '../model/name-test';

// Which objects a query on the system catalogs selects, as far as their names tell.

const TABLE_COLUMNS = ['tablename', 'relname', 'table_name'];
const SCHEMA_COLUMNS = ['schemaname', 'nspname', 'table_schema', 'schema_name'];
const STREAM_COLUMNS = ['pubname', 'subname'];
const NAME_COLUMNS = [...TABLE_COLUMNS, ...SCHEMA_COLUMNS, ...STREAM_COLUMNS];
/** A condition on these alone is taken to let every ordinary table through. */
const NEUTRAL_COLUMNS = [...NAME_COLUMNS, 'relkind', 'table_type'];
const LISTS_OBJECTS =
  /^(?:pg_(?:tables|class|namespace|publication\w*|subscription|stat_(?:user|all)_tables)|tables|schemata)$/;
const IS_CATALOG = /^(?:pg_\w+|tables|columns|schemata|table_constraints)$/;

type TextsOf = (expr: Expr) => string[] | undefined;

/** The objects whose names a column of the query holds. Undefined where that is no column of names, or cannot be told. */
export function objectsIn({ from, where }: Query, column: string, textsOf: TextsOf): NameTest {
  const isTable = TABLE_COLUMNS.includes(column) || (column === 'oid' && from.includes('pg_class'));
  const own = STREAM_COLUMNS.includes(column) ? [column] : TABLE_COLUMNS;
  // With a catalog joined to itself, a condition may be about the other object.
  const isPlain = from.length > 0 && new Set(from).size === from.length && from.every((name) => IS_CATALOG.test(name));
  if (!isPlain || !(isTable || NAME_COLUMNS.includes(column))) return undefined;
  const partOf = (expr: Expr | undefined): 'name' | 'schema' | undefined => {
    if (expr?.kind === 'cast') return partOf(expr.operand);
    if (expr?.kind !== 'column') return undefined;
    if (own.includes(expr.name)) return 'name';
    return own === TABLE_COLUMNS && SCHEMA_COLUMNS.includes(expr.name) ? 'schema' : undefined;
  };
  const isNeutral = (term: Expr): boolean => {
    if (
      term.kind === 'operator' &&
      term.left?.kind === 'column' &&
      term.right.kind === 'column' &&
      !textsOf(term.right)
    )
      return !partOf(term.left) || NAME_COLUMNS.includes(term.right.name);
    const columns = nodesOf(term).filter((node) => node.kind === 'column' && !textsOf(node));
    const isOther = (node: Expr): boolean =>
      node.kind === 'column' && NEUTRAL_COLUMNS.includes(node.name) && !partOf(node);
    return columns.length > 0 && columns.every(isOther);
  };
  const testOf = (term: Expr): NameTest => {
    if (term.kind === 'and') return { all: term.args.map(testOf) };
    if (term.kind === 'or') return { any: term.args.map(testOf) };
    if (term.kind === 'not') return { not: testOf(term.operand) };
    const [operand, operator, texts] = comparisonIn(term, textsOf) ?? [];
    const of = partOf(operand);
    return of && operator && texts ? compare(of, operator, texts) : undefined;
  };
  const terms = where?.kind === 'and' ? where.args : where ? [where] : [];
  const listsAll = from.every((name) => LISTS_OBJECTS.test(name)) || undefined;
  return { all: [listsAll, ...terms.filter((term) => !isNeutral(term)).map(testOf)] };
}

/** The operator is one that holds for any of the texts, or the negation of such a one. */
function comparisonIn(term: Expr, textsOf: TextsOf): [Expr | undefined, string, string[] | undefined] | undefined {
  if (term.kind === 'operator') return [term.left, term.name, textsOf(term.right)];
  if (term.kind === 'call' && term.name === 'starts_with' && term.args[1])
    return [term.args[0], '^@', textsOf(term.args[1])];
  if (term.kind === 'quantified') {
    const isNegated = /^(?:<>|!)/.test(term.operator);
    return isNegated === (term.quantifier === 'all') ? [term.left, term.operator, textsOf(term.right)] : undefined;
  }
  if (term.kind !== 'in') return undefined;
  const texts = term.list.map(textsOf);
  return [
    term.operand,
    term.negated ? '<>' : '=',
    texts.every((each) => each !== undefined) ? texts.flat() : undefined,
  ];
}

// Patterns that JavaScript reads as PostgreSQL does, and that no nested repetition makes slow.
const REGEX_ATOM = /[\^$|]|(?:[\w.-]|\\[dw._]|\[\^?[\w-]+\])(?:[*+?]|\{\d(?:,\d?)?\})?|\([\w|]+\)\??/g;
const MOST_REPETITIONS = 4;
const ANY_CHARACTER = '\0';

function compare(of: 'name' | 'schema', operator: string, texts: readonly string[]): NameTest {
  if (/^(?:<>|!)/.test(operator)) return { not: compare(of, operator === '<>' ? '=' : operator.slice(1), texts) };
  const flags = operator.endsWith('*') ? 'i' : '';
  const tests = texts.map((text): NameTest => {
    if (operator === '=') return { of, is: text };
    if (operator === '^@') return wildcardTest(of, [text, '']);
    if (operator === '~' || operator === '~*') return regexTest(of, text, flags);
    if (!operator.startsWith('~~')) return undefined;
    const marked = text.replace(
      /\\(.)|(%+)|_/gs,
      (_, escaped?: string, any?: string) => escaped ?? (any ? '\n' : ANY_CHARACTER),
    );
    return wildcardTest(of, marked.split('\n'), flags, ANY_CHARACTER);
  });
  return { any: tests };
}

function regexTest(of: 'name' | 'schema', text: string, flags: string): NameTest {
  const repetitions = text.match(/[*+?{]/g)?.length ?? 0;
  if (repetitions > MOST_REPETITIONS || text.match(REGEX_ATOM)?.join('') !== text) return undefined;
  try {
    return { of, is: new RegExp(text, flags) };
  } catch {
    // A range such as [z-a] is an error in PostgreSQL too.
    return undefined;
  }
}
