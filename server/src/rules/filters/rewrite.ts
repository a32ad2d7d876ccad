import type { Edit } from '../../base/edits';
import { encloses, type Span } from '../../base/source';
import { castEdits, insertAfter, insertBefore, isAtomic } from '../../catalog/expressions/rewriting';
import { integerLimits } from '../../catalog/expressions/scalars';
import { buildFix, type Change } from '../../changes/change';
import { copyTablesAgain } from '../../changes/copy-tables';
import { editsSql } from '../../changes/edit-context';
import type { Fix } from '../../changes/fix';
import { editFilter, plainItemOf } from '../../changes/publication-tables';
import { COMPARISONS, type Formula, partsOf } from '../../replication/filters/formula';
import { type ListedFilter, rowFilterOf } from '../../replication/filters/row-filter';
import type { TableFlow, Topology } from '../../replication/topology';
import type { Expr } from '../../sql/expression';
import { tokenize } from '../../sql/lexer';

/** Edits within one filter. Undefined where the change cannot be made there. */
type Rewrite = (listed: ListedFilter) => readonly Edit[] | undefined;

/** What a fix that rewrites filters says of itself. */
interface Rewording extends Pick<Fix, 'title' | 'safety'> {
  /** The new filters pass other rows than the old ones, so a subscriber that is running needs a new copy. */
  readonly movesRows?: boolean;
  /** What its step does, where there is more to say than that the filter changes. */
  readonly why?: string;
  /** Filters with the same fault elsewhere. Those that can be rewritten are; in the files, only if no other is edited. */
  readonly siblings?: readonly ListedFilter[];
}

/** One fix that rewrites all these filters, or none if one of them cannot be rewritten. */
export function rewriteAll(
  topology: Topology,
  { title, safety, movesRows, why, siblings = [] }: Rewording,
  filters: readonly ListedFilter[],
  rewrite: Rewrite,
): Fix[] {
  const files = new Set(filters.map(({ publicationTable }) => publicationTable.item.span.file));
  const all = [...new Set([...siblings, ...filters])];
  const changes = all.flatMap((listed) => {
    const change = changeOnServer(listed, rewrite);
    return change ? { ...change, why: why ?? change.why, inPlace: [] } : [];
  });
  const copies = movesRows ? copyTablesAgain(topology, flowsThrough(topology, all)) : [];
  const fix = filters.every((listed) => changeOnServer(listed, rewrite))
    ? buildFix(topology, title, safety, [...changes, ...copies])
    : { title, safety };

  const edited = new Map(
    all
      .filter(({ publicationTable }) => files.has(publicationTable.item.span.file))
      .map((listed) => [listed, editsInFile(topology, listed, rewrite)]),
  );
  // Inheritance children, and the publications that a loop makes, share one text.
  const edits = filters.every((listed) => edited.get(listed))
    ? distinct([...edited.values()].flatMap((each) => each ?? []))
    : [];
  if (edits.length === 0 && !('migration' in fix && fix.migration)) return [];
  return [{ ...fix, edits, safety: hasOtherUse(topology, all, edits) ? 'unsafe' : safety }];
}

/** The flows whose rows pass these filters. */
export function flowsThrough({ flows }: Topology, filters: readonly ListedFilter[]): TableFlow[] {
  const listed = new Set(filters.map(({ publicationTable }) => publicationTable));
  return flows.filter(({ sources }) =>
    sources.some(({ publicationTable }) => publicationTable && listed.has(publicationTable)),
  );
}

/** Text that EXECUTE built is rewritten as the server got it. */
function changeOnServer({ publicationTable, catalog }: ListedFilter, rewrite: Rewrite): Change | undefined {
  const { filter: stored, table } = publicationTable;
  const item = plainItemOf(publicationTable);
  if (!stored || !item?.filter) return undefined;
  const plain = { ...stored, expression: item.filter.expression };
  const listed = {
    publicationTable: { ...publicationTable, item, filter: plain },
    catalog,
    filter: rowFilterOf(plain, table, catalog),
  };
  const edits = distinct(rewrite(listed) ?? []);
  const areInItem = edits.length > 0 && edits.every(({ span }) => encloses(item.span, span));
  return areInItem ? editFilter(publicationTable, edits, item) : undefined;
}

function editsInFile(topology: Topology, listed: ListedFilter, rewrite: Rewrite): readonly Edit[] | undefined {
  const edits = rewrite(listed) ?? [];
  const { isDynamic } = listed.publicationTable.site.execution.statement;
  // Inside the string that EXECUTE runs, only an insertion is sure to fit.
  const fits = (edit: Edit): boolean =>
    (!isDynamic || edit.span.start === edit.span.end) && !touchesVariable(edit.span) && editsSql(topology, edit);
  return edits.length > 0 && edits.every(fits) ? edits : undefined;
}

/** `%s` and psql's `:name` may stand for more of the filter than the operand that is meant. */
function touchesVariable({ file: { text }, start, end }: Span): boolean {
  const before = text.slice(Math.max(0, start - 80), start);
  return /(?:%(?:\d+\$)?s|(?<!:):\w+)$/.test(before) || /^(?:%(?:\d+\$)?s|:\w)/.test(text.slice(start, end + 5));
}

/** Whether an edited template also makes filters without the fault, which may be of other types. */
function hasOtherUse({ deployment }: Topology, filters: readonly ListedFilter[], edits: readonly Edit[]): boolean {
  const mended = new Set(filters.map(({ publicationTable }) => publicationTable.site.execution));
  return (
    [...mended].some(({ statement }) => statement.isDynamic) &&
    deployment.executions.some(
      (each) =>
        each.statement.isDynamic && !mended.has(each) && edits.some(({ span }) => encloses(each.statement.span, span)),
    )
  );
}

/** Words for the end of a fix's title, as in " in all 4 filters". */
export function scopeOf(filters: readonly ListedFilter[]): string {
  const count = new Set(filters.map(({ publicationTable }) => publicationTable.item)).size;
  return count > 1 ? ` in ${count === 2 ? 'both' : `all ${count}`} filters` : '';
}

function distinct(edits: readonly Edit[]): Edit[] {
  return [...new Map(edits.map((edit) => [`${spanKey(edit.span)} ${edit.text}`, edit])).values()];
}

export function spanKey({ file, start, end }: Span): string {
  return `${start} ${end} ${file.path}`;
}

/** Makes a change at each place where the filter has this very operation. */
export function everywhere(
  { key, op }: Formula,
  change: (formula: Formula, root: Formula) => Edit[] | undefined,
): Rewrite {
  return ({ filter: { formula: root } }) => {
    const places = partsOf([root]).filter((part) => part.key === key && part.op === op);
    // A virtual column's expression is not written in the filter.
    const edits = places.map((place) => (place.expr.kind === 'column' ? undefined : change(place, root)));
    return edits.every((each) => each !== undefined) ? edits.flat() : undefined;
  };
}

const ANY_NUMBER = [
  ...COMPARISONS,
  ...'+ - * % abs negate case coalesce nullif distinct greatest least is-null'.split(' '),
];

// What gives the same result when its operand has a wider type.
const TAKES_WIDER = { bigint: new Set([...ANY_NUMBER, '/', '&', '|', '#', '~']), numeric: new Set(ANY_NUMBER) };

export function widerType({ type }: Formula): 'bigint' | 'numeric' {
  return type === 'int8' ? 'numeric' : 'bigint';
}

/** Whether the filter keeps its meaning if this part of it gets a wider type. */
export function canWiden(part: Formula, root: Formula, type: keyof typeof TAKES_WIDER): boolean {
  const affected = new Set([part]);
  for (const outer of partsOf([root]).sort((a, b) => a.size - b.size)) {
    if (!outer.args.some((arg) => affected.has(arg))) continue;
    const isShifted = outer.op === '>>' && type === 'bigint' && outer.args[1]?.op === 'constant';
    // The server only adds a cast that suits the narrower type.
    const isImplicit = outer.op === 'cast' && outer.expr === outer.args[0]?.expr;
    const narrowsAgain = (integerLimits(outer.type)?.max ?? Infinity) <= (integerLimits(part.type)?.max ?? 0);
    if (outer.op === 'cast' ? narrowsAgain : !isShifted && !TAKES_WIDER[type].has(outer.op)) return false;
    if (outer.type !== 'bool' && (outer.op !== 'cast' || isImplicit)) affected.add(outer);
  }
  return true;
}

/** Casts an operation's operand so that its result has room. */
export function widening(operation: Formula, root: Formula): Edit[] | undefined {
  const operand = operation.args.find(({ op }) => op !== 'constant') ?? operation.args[0];
  const type = widerType(operation);
  const isOperator =
    operation.expr.kind === 'operator' || (operation.expr.kind === 'call' && operation.expr.name === 'abs');
  return operand && isOperator && canWiden(operation, root, type) ? castEdits(operand.expr, type) : undefined;
}

export function wrapping(expr: Expr, before: string, after: string): Edit[] {
  return [insertBefore(expr, before), insertAfter(expr, after)];
}

/** Whether the expression stands alone in a pair of parentheses. */
export function isParenthesized({ span: { file, start, end } }: Expr): boolean {
  return file.text[start - 1] === '(' && file.text[end] === ')';
}

/** Replaces what `outer` has around `inner`, and keeps any comments in it. */
export function rewrapping(outer: Expr, inner: Expr, before: string, after: string): Edit[] {
  const [open, close] = isAtomic(inner) ? ['', ''] : ['(', ')'];
  const head = { ...outer.span, end: inner.span.start };
  const tail = { ...outer.span, start: inner.span.end };
  return [
    { span: head, text: `${before}${commentsIn(head)}${open}` },
    { span: tail, text: `${close}${commentsIn(tail)}${after}` },
  ];
}

/** The comments between a span's tokens, with the space around them. */
function commentsIn({ file: { text }, start, end }: Span): string {
  const tokens = tokenize(text, start, end);
  const gaps = [start, ...tokens.map((token) => token.end)].map((from, at) =>
    text.slice(from, tokens[at]?.start ?? end),
  );
  return gaps
    .filter((gap) => gap.trim() !== '')
    .join('')
    .replaceAll(/\r\n?/g, '\n');
}

/** Puts another operator in the place of a binary one. */
export function operatorEdits(expr: Expr, symbol: string): Edit[] | undefined {
  if (expr.kind !== 'operator' || !expr.left) return undefined;
  const { file } = expr.span;
  const token = tokenize(file.text, expr.left.span.end, expr.right.span.start).find(({ kind }) => kind === 'operator');
  return token && [{ span: { file, start: token.start, end: token.end }, text: symbol }];
}
