import type { Edit } from '../../base/edits';
import { SharedResults } from '../../base/memo';
import { textOf } from '../../base/source';
import { type ExprOf, nodesOf } from '../../sql/expression';
import { tokenize } from '../../sql/lexer';
import type { Catalog } from '../model/catalog';
import { Refused } from '../model/notes';
import type { StoredExpression, Table } from '../model/objects';
import { SYSTEM_COLUMNS } from '../model/tables';
import { illTyped } from './coercion';
import { type Dependency, fingerprintOf } from './fingerprint';
import { readNumber } from './literals';
import { arrayCastAdvice, missingColumnAdvice, type RefusalAdvice, textCastAdvice } from './refusal-advice';
import type { Objection, Term } from './term';
import { displayType } from './types';
import { addTypingDependencies, typeCondition } from './typing';

const ONLY_SIMPLE =
  'Only columns, constants, built-in operators, built-in data types, built-in collations, ' +
  'and immutable built-in functions are allowed.';
const NO_FUNCTIONS = 'User-defined or built-in mutable functions are not allowed.';

const DETAILS: Record<Objection, string> = {
  'user-type': 'User-defined types are not allowed.',
  'user-operator': 'User-defined operators are not allowed.',
  'user-collation': 'User-defined collations are not allowed.',
  'user-function': NO_FUNCTIONS,
  mutable: NO_FUNCTIONS,
  'system-column': 'System columns are not allowed.',
  'text-cast': ONLY_SIMPLE,
  'array-cast': ONLY_SIMPLE,
  syntax: ONLY_SIMPLE,
};

/** True unless the filter names its table, when it may not fit another. */
const accepted = new SharedResults<boolean>((fitsAnyTable) => fitsAnyTable);

/** Throws `Refused` if the server would not take this as the table's row filter. */
export function checkRowFilter(filter: StoredExpression, table: Table, catalog: Catalog): void {
  const dependencies: Dependency[] = [catalog.version, ...catalog.collations.values()];
  addTypingDependencies(filter, dependencies);
  accepted.get(fingerprintOf(filter.expression, dependencies), () => {
    const nodes = nodesOf(filter.expression);
    const references = nodes.filter((node) => node.kind === 'column');
    checkNames(references, filter, table);
    if (catalog.version < 16) checkNumbers(nodes.filter((node) => node.kind === 'constant'));
    checkTerms(typeCondition(filter, catalog), catalog);
    return references.every(({ name, qualifier }) => qualifier.length === 0 && filter.columns.has(name));
  });
}

function checkNumbers(constants: readonly ExprOf<'constant'>[]): void {
  const modern = constants.filter(({ type, span }) => type === 'number' && /^-?(?:0[xob]|[\d.]+_)/i.test(textOf(span)));
  const [first] = modern;
  if (!first) return;
  const edits = modern.map(({ span, value }) => ({ span, text: readNumber(value).text }));
  const error = `trailing junk after numeric literal at or near "${textOf(first.span).replace('-', '')}"`;
  throw new Refused('version', 'syntax_error', first.span, error, {
    advice: 'Numbers in other bases, or with underscores, need PostgreSQL 16.',
    fixes: [{ title: 'Write the number in plain digits', safety: 'safe', edits }],
  });
}

function checkNames(references: readonly ExprOf<'column'>[], filter: StoredExpression, table: Table): void {
  const isForeign = ({ qualifier }: ExprOf<'column'>): boolean => (qualifier.at(-1) ?? table.name) !== table.name;
  for (const reference of references) {
    const { name, qualifier } = reference;
    if (isForeign(reference)) {
      const foreign = references.filter(isForeign);
      const isMechanical = foreign.every((each) => filter.columns.has(each.name));
      throw illTyped(reference, 'undefined_table', `missing FROM-clause entry for table "${qualifier.at(-1) ?? ''}"`, {
        advice: 'A row filter names the columns of its own table, with no NEW, OLD or alias.',
        fixes: isMechanical ? [{ title: 'Remove the qualifier', safety: 'unsafe', edits: foreign.map(unqualify) }] : [],
      });
    }
    if (filter.columns.has(name) || SYSTEM_COLUMNS.has(name) || (name === table.name && qualifier.length === 0))
      continue;
    const shown = qualifier.length > 0 ? `${table.name}.${name}` : `"${name}"`;
    const columns = table.columns.map((column) => column.name);
    throw illTyped(
      reference,
      'undefined_column',
      `column ${shown} does not exist`,
      missingColumnAdvice(reference, name, columns),
    );
  }
}

function unqualify({ span }: ExprOf<'column'>): Edit {
  return {
    span: { ...span, end: tokenize(span.file.text, span.start, span.end).at(-1)?.start ?? span.start },
    text: '',
  };
}

interface Offence {
  readonly term: Term;
  readonly objection: Objection;
  /** The two terms around it, the nearer one last. */
  readonly around: readonly [Term | undefined, Term | undefined];
}

/** In the order of check_simple_rowfilter_expr_walker, which stops at the first. */
function findOffences(term: Term, around: Offence['around'], into: Offence[]): Offence[] {
  if (term.objection) into.push({ term, objection: term.objection, around });
  for (const arg of term.args) findOffences(arg, [around[1], term], into);
  return into;
}

function checkTerms(root: Term, catalog: Catalog): void {
  const offences = findOffences(root, [undefined, undefined], []);
  const [first] = offences;
  if (!first) return;
  const { advice, fixes = [] } = adviceOn(first, catalog);
  // One fix mends every offence of its kind, since the server names only the first.
  const alike = fixes.length > 0 ? offences.flatMap((each) => adviceOn(each, catalog).fixes ?? []) : [];
  const merged = fixes.map((fix) => {
    const edits = alike.filter(({ title }) => title === fix.title).flatMap((each) => each.edits);
    return { ...fix, edits: [...new Map(edits.map((edit) => [edit.span.start, edit])).values()] };
  });
  throw new Refused('filter', 'feature_not_supported', first.term.expr.span, 'invalid publication WHERE expression', {
    detail: DETAILS[first.objection],
    advice,
    fixes: merged,
  });
}

const STORE_IT = 'Store what the filter needs in a column of a built-in type, and filter on that.';

function adviceOn({ term, objection, around }: Offence, catalog: Catalog): RefusalAdvice {
  const { name, expr } = term;
  switch (objection) {
    case 'text-cast':
      return textCastAdvice(term, around, catalog.version);
    case 'array-cast':
      return arrayCastAdvice(term, around[1]);
    case 'user-type':
      if (name === undefined) return { advice: 'A whole row has a user-defined type. Name its columns instead.' };
      return { advice: `The type ${name} is not built in, and a cast does not hide that. ${STORE_IT}` };
    case 'user-operator':
      return { advice: `This operator is not built in. ${STORE_IT}` };
    case 'user-collation':
      return { advice: 'Use a collation that comes with the server, such as "C".' };
    case 'user-function':
      return {
        advice: catalog.routines.get(name ?? '')
          ? `No created function is allowed, not even an IMMUTABLE one. Write out the body of ${name ?? ''}() in the filter.`
          : `PostgreSQL ${catalog.version} has no built-in ${name ?? ''}(), and no other function is allowed. ${STORE_IT}`,
      };
    case 'mutable':
      return { advice: mutableAdvice(term) };
    case 'system-column':
      return { advice: "Filter on the table's own columns." };
    case 'syntax':
      return { advice: objectionAdvice(expr) };
  }
}

function mutableAdvice({ kind, name = '', type = '', args }: Term): string {
  // In `now() - interval '1 day'` the server trips over the minus, but now() is what has to go.
  const source = args.find((arg) => arg.objection === 'mutable' && arg.args.length === 0);
  if (source) return mutableAdvice(source);
  const types = args.map((arg) => (arg.type ? displayType(arg.type) : '...'));
  let what = /^\w/.test(name) ? `${name}(${types.join(', ')})` : types.toSpliced(-1, 0, name).join(' ');
  if (kind === 'cast') what = `The cast from ${types.join()} to ${displayType(type)}`;
  if ([type, ...args.map((arg) => arg.type)].includes('timestamptz') && args.length > 0) {
    return `${what} depends on the session's settings. Compare with a quoted literal, or convert with AT TIME ZONE 'UTC' first.`;
  }
  return `${what} is not immutable. A filter must give the same answer for a row whenever it is decoded.`;
}

function objectionAdvice(expr: Term['expr']): string {
  if (expr.kind === 'subquery')
    return 'A filter cannot read other rows. List the values, or copy what it needs into a column.';
  if (expr.kind === 'cast') return 'A cast to a domain is not allowed. Cast to its base type.';
  if (expr.kind === 'call') return 'Named arguments are not allowed. Pass them by position.';
  const what = expr.kind === 'other' ? expr.what : undefined;
  if (what === 'subscript') return 'Subscripts are not allowed. Use -> on jsonb, and = ANY or @> on an array.';
  return what === 'sql-value' ? 'This value changes with the session or the clock. Compare with a constant.' : STORE_IT;
}
