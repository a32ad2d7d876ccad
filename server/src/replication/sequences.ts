import { chooseName } from '../catalog/commands/naming';
import { findColumn } from '../catalog/model/catalog';
import { lineageOf } from '../catalog/model/membership';
import type { Column, Table } from '../catalog/model/objects';
import { quoteQualified } from '../postgres/quote';
import { type Expr, nodesOf } from '../sql/expression';
import { isName, isSymbol, isWord, type Token, tokenize } from '../sql/lexer';
import { eventsOf, renamesOf } from './history-queries';
import type { Topology } from './topology';

/** A column that a sequence fills. */
export interface SequenceUse {
  /** The sequence's name, without `public.`. */
  readonly sequence: string;
  /** What the default passes to nextval(); undefined for the sequence of a serial or identity column. */
  readonly written: string | undefined;
  /** For a partition, the topmost table that has the sequence. */
  readonly table: Table;
  readonly column: Column;
  /** Where the number stands in the column's values; undefined where the default computes with it. */
  readonly position: 'whole' | 'end' | undefined;
  readonly descends: boolean;
}

export function sequenceUsesOf(topology: Topology, member: Table, name: string): SequenceUse[] {
  const [table, column] =
    lineageOf(member)
      .map((each) => [each, findColumn(each, name)] as const)
      .findLast(([, each]) => each && (isOwnSequence(each) || nextvalsIn(each).length > 0)) ?? [];
  if (!table || !column) return [];
  if (isOwnSequence(column)) {
    const tokens = definitionOf(column);
    const sequence = givenName(tokens) ?? chosenName(topology, table, column);
    return [{ sequence, written: undefined, table, column, position: 'whole', descends: descends(tokens) }];
  }
  return nextvalsIn(column).map(({ call, written }) => {
    const tokens = tokenize(written);
    const created = topology.deployment.catalogs
      .get(column.changed?.execution.node ?? '')
      ?.table(...partsOf(tokens, table));
    return {
      sequence: displayed(...partsOf(tokens, table)),
      written,
      table,
      column,
      position: column.filler === 'sequence' ? 'whole' : endsIn(column.defaultValue, call) ? 'end' : undefined,
      descends: descends(tokenize(created?.created?.execution.statement.text ?? '')),
    };
  });
}

function isOwnSequence({ filler, defaultValue }: Column): boolean {
  return filler === 'identity' || (filler === 'sequence' && !defaultValue);
}

function nextvalsIn({ defaultValue }: Column): { call: Expr; written: string }[] {
  return (defaultValue ? nodesOf(defaultValue) : []).flatMap((call) => {
    const name =
      call.kind === 'call' && call.name === 'nextval' && nodesOf(call).find(({ kind }) => kind === 'constant');
    return name && name.kind === 'constant' ? { call, written: name.value } : [];
  });
}

/** As in `'INV-' || lpad(nextval('invoice_no')::text, 6, '0')`. */
function endsIn(expr: Expr | undefined, call: Expr): boolean {
  if (expr?.kind === 'cast') return endsIn(expr.operand, call);
  if (expr?.kind === 'call' && expr.name === 'lpad') return endsIn(expr.args[0], call);
  if (expr?.kind !== 'operator' || expr.name !== '||') return expr === call;
  const before = expr.left && nodesOf(expr.left).at(-1);
  return before?.kind === 'constant' && /\D$/.test(before.value) && endsIn(expr.right, call);
}

/** The tokens that follow a column's name in the statement that last defined it, up to the next column. */
function definitionOf({ created, changed = created }: Column): Token[] {
  const sites = [created, changed].flatMap((site) => site ?? []);
  return sites.flatMap(({ span, execution }) => {
    const tokens = tokenize(span.file.text, span.start, execution.statement.span.end);
    let depth = 0;
    const end = tokens.findIndex((token) => {
      depth += isSymbol(token, '(') ? 1 : isSymbol(token, ')') ? -1 : 0;
      return depth < 0 || (depth === 0 && isSymbol(token, ','));
    });
    return end < 0 ? tokens : tokens.slice(0, end);
  });
}

function givenName(tokens: readonly Token[]): string | undefined {
  const at = tokens.findIndex((token, index) => isWord(token, 'name') && isWord(tokens[index - 1], 'sequence'));
  const [first, dot, second] = tokens.slice(at + 1);
  if (at < 0 || !first) return undefined;
  return isSymbol(dot, '.') && second ? displayed(first.value, second.value) : displayed('public', first.value);
}

/** The server names a sequence once, after the table and the column as they were called then. */
function chosenName(topology: Topology, table: Table, column: Column): string {
  const since = column.created?.execution.order ?? 0;
  const renamed = eventsOf(topology, table, 'table-renamed').find(({ site }) => site.execution.order > since);
  const columnName = renamesOf(topology, table, column)[0]?.from ?? column.name;
  return displayed(
    table.schema.name,
    chooseName(renamed?.name ?? table.name, [columnName], 'seq', () => false),
  );
}

function descends(tokens: readonly Token[]): boolean {
  const at = tokens.findIndex((token) => isWord(token, 'increment'));
  return at >= 0 && isSymbol(tokens[isWord(tokens[at + 1], 'by') ? at + 2 : at + 1], '-');
}

function partsOf(tokens: readonly Token[], { schema }: Table): [schema: string, name: string] {
  const names = tokens.filter(isName).map(({ value }) => value);
  return [names.at(-2) ?? schema.name, names.at(-1) ?? ''];
}

function displayed(schema: string, name: string): string {
  return quoteQualified(schema === 'public' ? undefined : schema, name);
}
