import { groupBy } from '../base/collections';
import { listOf } from '../base/wording';
import { quoteLiteral, quoteName, quoteQualified } from '../postgres/quote';
import { baseTypeOf } from '../replication/column-types';
import type { SequenceUse } from '../replication/sequences';
import type { Topology } from '../replication/topology';
import { runStep, type Step } from './step';
import { givenSchemaOf } from './written-names';

/**
 * A step that moves each sequence past the values in the columns that it fills, and never back. `sequences` has the
 * uses of each. There is no step if no number can be read from those columns.
 */
export function advanceSequences(
  topology: Topology,
  node: string,
  sequences: readonly (readonly SequenceUse[])[],
): Step[] {
  const isReadable = (uses: readonly SequenceUse[]): boolean => uses.every(({ position }) => position);
  const statements = sequences.filter(isReadable).flatMap((uses) => setvalSql(topology, node, uses));
  const left = sequences.filter((uses) => !isReadable(uses)).flatMap(([use]) => use?.sequence ?? []);
  const why =
    'Moves each sequence past the values that have arrived. Run it once writes to the publisher have stopped and the subscriber has caught up.' +
    (left.length > 0
      ? ` No column shows the numbers of ${listOf(left)}: replint cutover reads those from the publisher.`
      : '');
  return statements.length > 0 ? [runStep(node, statements.join('\n'), why)] : [];
}

function setvalSql(topology: Topology, node: string, uses: readonly SequenceUse[]): string[] {
  const [first] = uses;
  if (!first) return [];
  const nameOf = ({ table }: SequenceUse): string => quoteQualified(givenSchemaOf(topology, node, table), table.name);
  const sequence =
    first.written === undefined
      ? `pg_get_serial_sequence(${quoteLiteral(nameOf(first))}, ${quoteLiteral(first.column.name)})`
      : quoteLiteral(first.written);
  const [aggregate, furthest] = first.descends ? ['min', 'least'] : ['max', 'greatest'];
  const ends = [...groupBy(uses, ({ column }) => column).values()].map(
    ([use]) => `(SELECT ${aggregate}(${numberIn(use)}) FROM ${nameOf(use)})`,
  );
  return [`SELECT setval(${sequence}, ${furthest}(nextval(${sequence}), ${ends.join(', ')}));`];
}

function numberIn({ column, position }: SequenceUse): string {
  const name = quoteName(column.name);
  const type = baseTypeOf(column.type)?.name ?? '';
  if (/^int[248]$/.test(type)) return name;
  return position === 'whole' && /^(numeric|float)/.test(type)
    ? `${name}::bigint`
    : `substring(${name}::text, '[0-9]{1,18}$')::bigint`;
}
