import { groupBy } from '../../base/collections';
import type { Edit } from '../../base/edits';
import { textOf } from '../../base/source';
import { listOf } from '../../base/wording';
import { insertAfter } from '../../catalog/expressions/rewriting';
import { sortOf } from '../../catalog/expressions/scalars';
import { displayName } from '../../catalog/model/catalog';
import { lineageOf } from '../../catalog/model/membership';
import type { Table } from '../../catalog/model/objects';
import type { Fix } from '../../changes/fix';
import { literalOf } from '../../replication/filters/describe';
import { conjunctsOf, type Formula, numberOf } from '../../replication/filters/formula';
import { connect, derived } from '../../replication/filters/lowering';
import { findOverlap } from '../../replication/filters/overlap';
import type { ListedFilter } from '../../replication/filters/row-filter';
import { receiverOf } from '../../replication/receivers';
import { insertSources, listedFiltersOf, overlapOf, siblingsOf, splitsOf } from '../../replication/splits';
import type { TableFlow, Topology } from '../../replication/topology';
import { operatorEdits, rewriteAll } from '../filters/rewrite';
import type { Rule } from '../rule';
import { splitExample } from './examples';
import { located, placesOf, subscriptionName } from './places';

export const splitOverlap: Rule = {
  id: 'split-overlap',
  severity: 'error',
  summary: 'The same row reaches one subscriber table through two subscriptions.',
  page: {
    problem: `Subscriptions know nothing of each other. When two of them receive the same row, both insert it, and the second
fails with \`duplicate key value violates unique constraint\` each time it retries. A table without a unique index gets
the row twice.

It happens when filters share a boundary (\`<= 100\` and \`>= 100\`) or a bucket (\`h & 1 = 1\` and \`h & 3 = 3\`), and when
one subscription has no filter: typically a table that was given a subscription of its own and is still in a
\`FOR ALL TABLES\` publication, in a published schema, or under a published parent.

Publications that overlap within one subscription are fine, as the row is sent once.`,
    remedy: `Make the filters disjoint, or take the table out of one subscription's publications. \`FOR ALL TABLES\` and
\`TABLES IN SCHEMA\` cannot leave a table out, so list the other tables by name.

To move a table that is already replicated without losing or repeating a change, use \`replint split\`.`,
    example: {
      bad: splitExample('id bigint PRIMARY KEY', ['id <= 100000', 'id >= 100000']),
      good: splitExample('id bigint PRIMARY KEY', ['id < 100000', 'id >= 100000']),
    },
    manual: 'logical-replication-conflicts.html',
  },

  *check(topology) {
    const overlaps = topology.derive(siblingsOf).flatMap(({ table, flows }) => {
      const overlap = overlapOf(flows);
      return typeof overlap === 'object' ? { table, ...overlap } : [];
    });
    // Two broad publications overlap on every table, which is one mistake.
    const causes = groupBy(overlaps, ({ table, pair, row }) => {
      const isWhole = pair.every((flow) => insertSources(flow).some(({ filter }) => !filter));
      const subscriptions = pair.map(({ link }) => [link.home.node, link.subscription.name]);
      return JSON.stringify([subscriptions, isWhole || [table.schema.name, table.name, row]]);
    });
    for (const group of causes.values()) {
      const [{ table, pair, row }] = group;
      const tables = listOf(group.map((each) => displayName(each.table)));
      const isFiltered = pair.some((flow) => insertSources(flow).every(({ filter }) => filter));
      const rows = row ? `A row of ${tables} where ${row}` : `${isFiltered ? 'A' : 'Each'} row of ${tables}`;
      yield {
        ...located(placesOf(pair), table),
        message: `${rows} arrives through both ${pair.map(subscriptionName).join(' and ')}: ${outcomeOf(pair[0])}.`,
        help: pair.every((flow) => flow.sources.every(({ filter }) => filter))
          ? 'Make the filters exclude each other.'
          : "Take the table out of one subscription's publications, or give both a filter.",
        fixes: () => boundaryFix(topology, table, pair[0]),
      };
    }
  },
};

function outcomeOf(flow: TableFlow): string {
  const target = receiverOf(flow)?.target;
  const isKeyless =
    target &&
    !target.isPartitioned &&
    lineageOf(target).every((each) => each.indexesKnown && !each.indexes.some(({ unique }) => unique));
  return isKeyless ? 'it is stored twice' : 'the second insert fails on a duplicate key, and that subscription stalls';
}

/** Gives each boundary that two ranges share to the upper one, if that leaves no overlap. */
function boundaryFix(topology: Topology, table: Table, flow: TableFlow): Fix[] {
  const split = topology
    .derive(splitsOf)
    .find((each) => each.table === table && each.siblings.some((sibling) => sibling.flow === flow));
  const filters = split ? listedFiltersOf(split) : [];
  if (filters.length !== split?.siblings.length) return [];
  const testsOf = ({ filter }: ListedFilter, op: string): Formula[] =>
    conjunctsOf(filter.formula).filter((test) => test.op === op);
  const boundOf = ({ args }: Formula): string => args.map(({ key }) => key).join();
  const starts = new Set(filters.flatMap((listed) => testsOf(listed, '>=')).map(boundOf));
  const sharedEnds = (listed: ListedFilter): Formula[] =>
    testsOf(listed, '<=').filter((test) => starts.has(boundOf(test)));

  const narrowed = filters.map((listed) => {
    const { formula, checks } = listed.filter;
    const ends = sharedEnds(listed);
    const terms = conjunctsOf(formula).map((test) =>
      ends.includes(test) ? derived('<', test.args, 'bool', test.expr) : test,
    );
    return [{ formula: connect('and', terms, formula.expr), checks }];
  });
  if (findOverlap(narrowed) !== 'none') return [];
  const title = 'Leave each shared boundary to the upper range';
  const sharing = filters.filter((listed) => sharedEnds(listed).length > 0);
  return rewriteAll(topology, { title, safety: 'unsafe', movesRows: true }, sharing, (listed) => {
    const edits = sharedEnds(listed).map(exclusionEdits);
    return edits.every((each) => each !== undefined) ? edits.flat() : undefined;
  });
}

function exclusionEdits({ expr, args: [subject, bound] }: Formula): Edit[] | undefined {
  if (expr.kind === 'operator') return operatorEdits(expr, expr.name.charAt(0));
  if (expr.kind !== 'between' || !subject || !bound) return undefined;
  const last = numberOf(bound);
  const sort = sortOf(subject.type);
  if (last !== undefined && (sort === 'integer' || sort === 'date'))
    return [{ span: expr.high.span, text: literalOf(last - 1n, subject.type) }];
  return [insertAfter(expr, ` AND ${textOf(expr.operand.span)} <> ${textOf(expr.high.span)}`)];
}
