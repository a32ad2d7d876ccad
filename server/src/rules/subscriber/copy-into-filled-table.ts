import { capitalized } from '../../base/wording';
import { columnList, displayName, sqlName } from '../../catalog/model/catalog';
import { keyColumnsOf } from '../../catalog/model/write-check';
import { buildFix, type Change, isChange } from '../../changes/change';
import { copyTablesAgain } from '../../changes/copy-tables';
import type { Fix } from '../../changes/fix';
import { freeStuckCopy } from '../../changes/free-stuck-copy';
import { givenSchemaOf } from '../../changes/written-names';
import { quoteQualified } from '../../postgres/quote';
import { findSeedClash, type SeedClash } from '../../replication/seeded-rows';
import type { Topology } from '../../replication/topology';
import { blame } from '../blame';
import type { Rule } from '../rule';
import { subscriptionOf, tableObject } from '../wording';

const example = (seed: string): string => `
CREATE TABLE currencies (code text PRIMARY KEY);
INSERT INTO currencies VALUES ('EUR');
CREATE PUBLICATION money FOR TABLE currencies;
-- replint-node reports
CREATE TABLE currencies (code text PRIMARY KEY);${seed}
CREATE SUBSCRIPTION money CONNECTION 'host=publisher' PUBLICATION money;`;

export const copyIntoFilledTable: Rule = {
  id: 'copy-into-filled-table',
  severity: 'warning',
  summary: "A table's first copy meets rows that the subscriber's files put there.",
  page: {
    problem: `
A subscription copies each new table into whatever the subscriber's table holds. When both sides run the same seed, the
copy fails with \`duplicate key value violates unique constraint\` and starts again for ever, while its slot holds WAL and
the other tables look well. Where no key is in the way, as with a random UUID, the copy succeeds and leaves each row twice.

The rule compares the rows that the two sides insert, serial numbers and row filters included. It is silent about rows
with different keys, rows that are deleted before the copy, and \`copy_data = false\`. \`replint audit\`
reports a table whose copy is failing while the subscriber's statistics show rows in it.`,
    remedy: `
Seed the publisher alone, or empty the subscriber's table before the copy. \`WITH (copy_data = false)\` is right only if the
tables are already equal and nothing writes to them meanwhile.`,
    example: { bad: example("\nINSERT INTO currencies VALUES ('EUR');"), good: example('') },
    manual: 'logical-replication-architecture.html',
  },

  *check(topology) {
    for (const flow of topology.flows) {
      const clash = findSeedClash(topology, flow);
      if (!clash) continue;
      const { target, fetch, own, sent, key, values } = clash;
      const { site, related } = blame(
        { site: own, message: 'The subscriber gets its rows here', isRoot: true },
        { site: sent, message: 'The publisher gets its rows here', isContext: true },
        { site: fetch, message: 'The copy starts here', isContext: true },
      );
      const [who, name] = [capitalized(subscriptionOf(flow.link)), displayName(target)];
      const row =
        key && values ? `the row with (${columnList(keyColumnsOf(key))}) = (${values.join(', ')})` : 'the same rows';
      yield {
        at: site.span,
        message: key
          ? `${who} will never finish copying ${name}, because the files give both sides ${row}.`
          : `${who} will leave rows of ${name} twice, because the files give both sides ${row} and no key is in the way.`,
        help: "Seed the publisher alone, or empty the subscriber's table before the copy.",
        related,
        object: tableObject(target),
        fixes: () => [emptyFirst(topology, clash)].filter(({ edits, migration }) => edits.length > 0 || migration),
      };
    }
  },
};

function emptyFirst(topology: Topology, clash: SeedClash): Fix {
  const { flow, target, own, fetch, key } = clash;
  const { node } = flow.link.home;
  const remove = `DELETE FROM ${sqlName(target)};`;
  const isReferenced = target.referencedBy.values().some(({ table }) => table !== target && table.writes.length > 0);
  const change: Change = {
    node,
    sql: isReferenced ? `SET session_replication_role = replica;\n${remove}\nRESET session_replication_role;` : remove,
    why: 'The copy brings the rows.',
    after: own,
    before: fetch.execution,
  };
  const { title, safety, edits } = buildFix(
    topology,
    `Empty ${displayName(target)} on ${node} for its copy`,
    'unsafe',
    [change],
  );
  const steps = key
    ? freeStuckCopy(flow.link, quoteQualified(givenSchemaOf(topology, node, target), target.name))
    : copyTablesAgain(topology, [flow]).flatMap((part) => (isChange(part) ? [] : [part]));
  return { title, safety, edits, ...(steps.length > 0 && { migration: steps, forHistory: [] }) };
}
