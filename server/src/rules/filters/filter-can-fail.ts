import type { Edit } from '../../base/edits';
import { textOf } from '../../base/source';
import { inCaseOf, renameEdits, uncastEdits } from '../../catalog/expressions/rewriting';
import type { Fix } from '../../changes/fix';
import { textOfFormula } from '../../replication/filters/describe';
import { type Formula, partsOf } from '../../replication/filters/formula';
import type { ProvenError } from '../../replication/filters/proven-errors';
import type { Rule } from '../rule';
import { publicationTableObject } from '../wording';
import { filterFailuresOf, MENDS_LATER_ROWS, whenOf, withRecovery } from './filter-failures';
import { canWiden, everywhere, rewriteAll, widening, widerType, wrapping } from './rewrite';

export const filterCanFail: Rule = {
  id: 'filter-can-fail',
  severity: 'warning',
  summary: 'A row filter raises an error on some row that the table accepts.',
  page: {
    problem: `\`CREATE PUBLICATION\` checks a filter's types but never runs it. It first runs in the walsender, after a writer has
committed, and an error there stops replication at that row for good: deleting the row or changing the filter does not
help, because WAL is decoded with the catalog of its time.

| expression | fails on |
| --- | --- |
| \`/\`, \`%\`, \`mod\` | a divisor of 0 |
| a cast to a narrower number type | a value that does not fit |
| \`+\`, \`-\`, \`*\` on a hash, or on constants | a result outside the type |
| a cast from \`jsonb\`, \`jsonb_array_length\` | another kind of JSON value |
| \`ln\`, \`log\`, \`sqrt\`, \`asin\`, \`acos\` | a value outside the function's domain |
| a regular expression | a broken pattern, constant or from a column |
| \`substr\`, \`split_part\`, \`get_byte\`, \`decode\`, \`chr\`, \`make_date\` | an argument out of range |

Arithmetic on ordinary columns is not reported, nor is a column of a table that the files do not define.`,
    remedy: `Keep the failing value away from the operation: with \`NULLIF\`, a \`CASE\` arm or an earlier \`AND\` term in the filter, or
with a \`CHECK\` constraint, which makes the writer fail instead. Widen a hash to \`bigint\` before computing with it.

Ignore the rule where something that the SQL does not show rules the value out. To free a slot that is already stuck,
see \`filter-abs-overflow\`.`,
    example: {
      bad: `CREATE TABLE lines (id bigint PRIMARY KEY, total int, quantity int);
CREATE PUBLICATION costly FOR TABLE lines WHERE (total / quantity > 100) WITH (publish = 'insert');`,
      good: `CREATE TABLE lines (id bigint PRIMARY KEY, total int, quantity int);
CREATE PUBLICATION costly FOR TABLE lines WHERE (total / NULLIF(quantity, 0) > 100) WITH (publish = 'insert');`,
    },
    manual: 'logical-replication-row-filter.html',
  },

  *check(topology) {
    for (const { provenError, here, siblings, outcome, related } of topology.derive(filterFailuresOf)) {
      const { kind, formula } = provenError;
      if (kind === 'sign') continue;
      yield {
        at: formula.expr.span,
        message: `${textOfFormula(formula)} fails ${whenOf(provenError)}: ${outcome}.`,
        help: provenError.row === undefined && kind !== 'overflow' ? 'Correct the constant.' : HELP[kind],
        related,
        object: publicationTableObject(here[0].publicationTable),
        fixes: () => {
          const how = rewritingFor(provenError);
          if (!how) return [];
          const rewording = { ...how, why: MENDS_LATER_ROWS, siblings };
          return withRecovery(
            topology,
            siblings,
            rewriteAll(topology, rewording, here, everywhere(formula, how.edits)),
          );
        },
      };
    }
  },
};

const HELP = {
  division: 'Wrap the divisor in NULLIF(..., 0), or rule out zero with a CHECK constraint.',
  overflow: 'Cast to a wider type before the arithmetic.',
  narrowing: 'Work in the wider type, or reduce the value before the cast.',
  json: 'Test jsonb_typeof() first, or compare with ->, ->> or @>, which never raise.',
  pattern: 'Use a constant pattern, or compare with LIKE, strpos() or starts_with().',
  argument: 'Rule the value out with an earlier AND term, a CASE or a CHECK constraint.',
};

interface Rewriting extends Pick<Fix, 'title' | 'safety'> {
  readonly edits: (formula: Formula, root: Formula) => Edit[] | undefined;
}

function rewritingFor({ kind, formula, row }: ProvenError): Rewriting | undefined {
  if (kind === 'overflow') return { title: `Cast to ${widerType(formula)} first`, safety: 'safe', edits: widening };
  if (kind === 'narrowing') return { title: 'Remove the narrowing cast', safety: 'safe', edits: withoutCast };
  // These two leave the row out in silence, which is for the author to decide.
  if (kind === 'json') return { title: 'Leave out rows with another JSON type', safety: 'unsafe', edits: withTypeTest };
  if (kind !== 'division' || row === undefined) return undefined;
  return { title: 'Leave out rows with a zero divisor, using NULLIF', safety: 'unsafe', edits: withNullIf };
}

function withNullIf({ args: [, divisor] }: Formula): Edit[] | undefined {
  return divisor && wrapping(divisor.expr, 'NULLIF(', ', 0)');
}

function withTypeTest({ op, type, expr, args: [json] }: Formula): Edit[] | undefined {
  if (!json) return undefined;
  const wanted = op === 'cast' ? (type === 'bool' ? 'boolean' : 'number') : 'array';
  const test = `${inCaseOf(expr.span, `${json.type ?? 'jsonb'}_typeof`)}(${textOf(json.expr.span)}) = '${wanted}'`;
  return wrapping(expr, `CASE WHEN ${test} THEN `, ' END');
}

/** The integer hash functions agree on every value that fits, so a key can go to its own type's function uncast. */
function withoutCast(cast: Formula, root: Formula): Edit[] | undefined {
  const { expr, args } = cast;
  const from = args[0]?.type;
  if (expr.kind !== 'cast' || (from !== 'int4' && from !== 'int8')) return undefined;
  const parent = partsOf([root]).find((part) => part.args.includes(cast))?.expr;
  if (parent?.kind === 'call' && /^hashint[24](?:extended)?$/.test(parent.name)) {
    return [...renameEdits(parent, parent.name.replace(/int\d/, from)), ...uncastEdits(expr)];
  }
  return canWiden(cast, root, 'bigint') ? uncastEdits(expr) : undefined;
}
