import { basename } from 'node:path';
import { listOf } from '../../base/wording';
import { type Verdict, verdicts } from '../../deploy/verdict';
import type { Report, Rule } from '../rule';
import { tableObject } from '../wording';

export const deployOrder: Rule = {
  id: 'deploy-order',
  severity: 'info',
  summary: 'A new migration changes a published table, so it matters which side runs it first.',
  page: {
    problem: `
DDL is not replicated, so each side has to run a schema change itself. In the wrong order a subscription stalls.

| the migration | order |
| --- | --- |
| lets more rows in: a new column, table, partition or enum label, a wider type, a dropped constraint | subscribers first |
| lets fewer in: a new constraint, a narrower type, a dropped table or nullable column | the publisher first, and subscribers once they have caught up |
| publishes a table that subscribers already have | the publisher first, then a refresh |

The rule names an order only where that order is safe for the whole file. Where none is, the finding is
[deploy-needs-steps](deploy-needs-steps.md). It looks only at the newest migration, or at those that \`--since\` selects,
and not at publications whose consumer is not PostgreSQL.`,
    remedy: `
Deploy in the order that the note gives; \`replint plan\` writes out the steps. Turn the rule off if your deployment already
sees to that.`,
    example: {
      deployed: `
CREATE TABLE orders (id bigint PRIMARY KEY, total numeric);
CREATE PUBLICATION billing FOR TABLE orders;`,
      bad: 'ALTER TABLE orders ADD COLUMN region text;',
      good: 'CREATE INDEX ON orders (total);',
    },
    manual: 'logical-replication-restrictions.html',
  },

  *check(topology) {
    const all = topology.derive(verdicts);
    // An order that is safe for one subscriber is no advice where another needs steps.
    const unsafe = new Set(all.filter((verdict) => !adviceOn(verdict)).map(({ deed }) => deed.span.file));
    const reported = new Set<string>();
    for (const verdict of all.filter((each) => !unsafe.has(each.deed.span.file) && !isOtherMistake(each))) {
      const { span, table } = verdict.deed;
      const advice = adviceOn(verdict);
      // A change to a partitioned table is one to each of its partitions too.
      const place = `${span.file.path} ${span.start}`;
      if (advice && !reported.has(place)) yield { at: span, ...advice, object: table && tableObject(table) };
      reported.add(place);
    }
  },
};

/** Other rules report a column that a subscriber's files lack, and a table that is made again and not published. */
function isOtherMistake(verdict: Verdict): boolean {
  const { mirror } = verdict.follower;
  const { start, end } = mirror.timeline;
  const { table } = verdict.deed;
  if (table?.isDropped && [...end.values()].some(({ sql }) => sql === start.get(table)?.sql)) return true;
  if (verdict.kind !== 'subscribers' || mirror.ownPending.length > 0) return false;
  const { tables, what } = verdict.move;
  return what.startsWith('adds column') && tables.some((table) => mirror.counterparts.get(table)?.own?.columnsKnown);
}

function adviceOn(verdict: Verdict): Pick<Report, 'message' | 'help'> | undefined {
  const { what } = verdict.deed;
  switch (verdict.kind) {
    case 'subscribers':
      return {
        message: `Deploy to subscribers first: this ${what}, and a subscriber without the change cannot take the first row that needs it.`,
        help: 'Replication sends no DDL. Run the same change on each subscriber, then this migration on the publisher.',
      };
    case 'publisher':
      return {
        message: `Deploy to the publisher first: this ${what}, and a subscriber that does so early stalls on older rows.`,
        help: 'Run this migration on the publisher, wait until each subscriber has caught up, then make the same change there. Changes of rows replicate, so leave those out.',
      };
    case 'joins':
      if (!verdict.othersLead) {
        return {
          message: `Deploy to the publisher first: this ${what}, and a subscription ignores the table until it is refreshed.`,
          help: 'Run this migration on the publisher, then ALTER SUBSCRIPTION ... REFRESH PUBLICATION on each subscriber.',
        };
      }
      return {
        message: `Deploy to subscribers first: this ${what}, and a subscriber without ${verdict.creates ? 'the table' : "the file's other changes"} stalls on its first row.`,
        help: `${verdict.creates ? 'Create the table' : 'Make those changes'} on each subscriber, run this migration on the publisher, then refresh each subscription.`,
      };
    case 'around': {
      const [before, after] = [listOf(verdict.before.map(nameOf)), listOf(verdict.after.map(nameOf))];
      const { node } = verdict.follower.mirror.reader;
      return {
        message: `Deploy between two migrations of ${node}: this ${what}, so ${before} has to run before it and ${after} after it.`,
        help: `Run ${before} on ${node}, then this migration on the publisher, and ${after} once ${node} has caught up.`,
      };
    }
    default:
      return undefined;
  }
}

/** Some tools give each migration a folder, and every file the same name. */
function nameOf(path: string): string {
  return /^(?:migration|up)\./i.test(basename(path)) ? path.split(/[\\/]/).slice(-2).join('/') : basename(path);
}
