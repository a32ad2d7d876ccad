import { readLiteral } from '../catalog/expressions/literals';
import { type Scalar, sortOf } from '../catalog/expressions/scalars';
import { leavesOf } from '../catalog/model/membership';
import type { Column, Table } from '../catalog/model/objects';
import type { Expr } from '../sql/expression';
import { baseTypeOf } from './column-types';

/** Rows that the publisher's table takes, and for which the subscriber's has no partition. */
export interface PartitionGap {
  /** The subscriber's partitioned table. */
  readonly parent: Table;
  /** The publisher's partition that takes them; undefined where the subscriber's hash partitions are incomplete. */
  readonly partition: Table | undefined;
}

/** Bounds are compared only where both tables are divided by the same columns, and the files show every one. */
export function partitionGaps(source: Table, target: Table): PartitionGap[] {
  const own = boundsOf(target);
  if (!own) return [];
  const hasDefault = own.some(({ values }) => values.kind === 'default');
  if (!haveSameKey(source, target)) {
    const isIncomplete = target.partitionKey?.strategy === 'hash' && !covers(own, EVERY_HASH);
    return isIncomplete ? [{ parent: target, partition: undefined }] : [];
  }
  return source.partitions.values().flatMap((partition) => {
    const values = valuesOf(partition, target);
    if (!values || leavesOf(partition).length === 0) return [];
    const twin = own.find((each) => covers([each], values) && covers([{ values }], each.values));
    if (twin) return partitionGaps(partition, twin.table);
    return hasDefault || covers(own, values) ? [] : [{ parent: target, partition }];
  });
}

/** Whether the subscriber's table could take a partition with the bound of this one of the publisher. */
export function hasRoomFor(target: Table, partition: Table): boolean {
  const [parent, values] = [partition.partitionOf?.parent, valuesOf(partition, target)];
  if (!parent || !values || !haveSameKey(parent, target)) return false;
  return boundsOf(target)?.every((each) => !overlap(each.values, values)) ?? false;
}

/** A number is MINVALUE or MAXVALUE, as an infinity. */
type Edge = readonly (Scalar | number)[];

type BoundValues =
  | { kind: 'default' }
  | { kind: 'list'; items: readonly (Scalar | null)[] }
  | { kind: 'range'; from: Edge; to: Edge }
  | { kind: 'hash'; modulus: number; remainder: number };

const EVERY_HASH: BoundValues = { kind: 'hash', modulus: 1, remainder: 0 };

function haveSameKey({ partitionKey: first }: Table, { partitionKey: second }: Table): boolean {
  if (!first || first.strategy !== second?.strategy || first.columns.length !== second.columns.length) return false;
  return first.columns.every((column, at) => column && column.name === second.columns[at]?.name);
}

function boundsOf(parent: Table): { table: Table; values: BoundValues }[] | undefined {
  const partitions = parent.partitions.values();
  const known = partitions.flatMap((table) => {
    const values = valuesOf(table, parent);
    return values ? { table, values } : [];
  });
  return parent.partitionKey && known.length === partitions.length ? known : undefined;
}

/** A partition's bound, read with the types of `keyed`. */
function valuesOf({ partitionOf }: Table, keyed: Table): BoundValues | undefined {
  const bound = partitionOf?.bound;
  const columns = keyed.partitionKey?.columns ?? [];
  if (bound?.kind === 'list') {
    const items = bound.values.map((expr) => (expr.kind === 'null' ? null : scalarOf(expr, columns[0])));
    return items.every((item) => item !== undefined) ? { kind: 'list', items } : undefined;
  }
  if (bound?.kind !== 'range') return bound;
  const [from, to] = [bound.from, bound.to].map((exprs) => {
    const edge = exprs.map((expr, at) => {
      if (expr.kind === 'column') return expr.name === 'minvalue' ? -Infinity : Infinity;
      const value = scalarOf(expr, columns[at]);
      // The order of text depends on a collation, but every one sorts digits alike.
      return typeof value === 'string' && !/^\d*$/.test(value) ? undefined : value;
    });
    return edge.every((value) => value !== undefined) ? edge : undefined;
  });
  return from && to && { kind: 'range', from, to };
}

function scalarOf(expr: Expr, column: Column | undefined): Scalar | undefined {
  if (expr.kind === 'cast') return scalarOf(expr.operand, column);
  const type = baseTypeOf(column?.type);
  if (expr.kind !== 'constant' || !type || type.isArray) return undefined;
  if (type.definition?.form === 'enum') return expr.value;
  return sortOf(type.name) && readLiteral(expr.value, type.name).value;
}

function compare(first: Edge, second: Edge): number {
  for (const [at, value] of first.entries()) {
    const other = second[at] ?? value;
    if (value === other) continue;
    if (typeof value === 'number') return value;
    return typeof other === 'number' ? -other : value < other ? -1 : 1;
  }
  return 0;
}

function covers(partitions: readonly { values: BoundValues }[], wanted: BoundValues): boolean {
  const bounds = partitions.map(({ values }) => values);
  switch (wanted.kind) {
    case 'default':
      return (
        bounds.some(({ kind }) => kind === 'default') ||
        covers(partitions, { kind: 'range', from: [-Infinity], to: [Infinity] })
      );
    case 'list':
      return wanted.items.every((item) => bounds.some((each) => each.kind === 'list' && each.items.includes(item)));
    case 'range': {
      let reached = wanted.from;
      for (const { from, to } of bounds.filter((each) => each.kind === 'range').sort((a, b) => compare(a.from, b.from)))
        if (compare(from, reached) <= 0 && compare(reached, to) < 0) reached = to;
      return compare(wanted.to, reached) <= 0;
    }
    case 'hash': {
      // Partitions never overlap, so their shares of the wanted hashes add up.
      const shares = bounds.map((each) =>
        each.kind === 'hash' && overlap(each, wanted) ? divisorOf(each.modulus, wanted.modulus) / each.modulus : 0,
      );
      return shares.reduce((sum, share) => sum + share, 0) > 1 - 1e-9;
    }
  }
}

function overlap(first: BoundValues, second: BoundValues): boolean {
  if (first.kind === 'list' && second.kind === 'list') return first.items.some((item) => second.items.includes(item));
  if (first.kind === 'range' && second.kind === 'range')
    return compare(first.from, second.to) < 0 && compare(second.from, first.to) < 0;
  if (first.kind === 'hash' && second.kind === 'hash')
    return (first.remainder - second.remainder) % divisorOf(first.modulus, second.modulus) === 0;
  return first.kind === second.kind;
}

/** The greatest common divisor. */
function divisorOf(first: number, second: number): number {
  return second === 0 ? first : divisorOf(second, first % second);
}
