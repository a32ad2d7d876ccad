import type { Rule } from '../rule';
import { named } from '../wording';
import { columnCause, problemsOf, rowReport, tablesOf, whoOf } from './row-reports';

export const identityFullSkipsChanges: Rule = {
  id: 'identity-full-skips-changes',
  severity: 'error',
  summary: 'Under REPLICA IDENTITY FULL a subscriber without a key fills a column of its own, so no old row matches.',
  page: {
    problem: `
A subscriber that has no key looks for a row that equals the old row in every column. A column that the publisher does
not send counts as NULL in the old row. If the subscriber fills it, by a default, a serial or an identity, no row is ever
equal. Each UPDATE and DELETE is then skipped without an error, and the tables drift apart. An index does not change this.
Generated columns are not compared.`,
    remedy: `
Give the subscriber's table a primary key or a replica identity index on columns that the publisher sends and keeps
unique. Otherwise the extra column has to stay NULL. Changes that were skipped are gone, so the fix's steps copy the table
again.`,
    example: {
      bad: `
CREATE TABLE stock (sku text PRIMARY KEY, units int);
ALTER TABLE stock REPLICA IDENTITY FULL;
CREATE PUBLICATION depot FOR TABLE stock;
-- replint-node reports
CREATE TABLE stock (sku text, units int, loaded_at timestamptz DEFAULT now());
CREATE SUBSCRIPTION depot CONNECTION 'host=publisher' PUBLICATION depot;`,
      good: `
CREATE TABLE stock (sku text PRIMARY KEY, units int);
ALTER TABLE stock REPLICA IDENTITY FULL;
CREATE PUBLICATION depot FOR TABLE stock;
-- replint-node reports
CREATE TABLE stock (sku text PRIMARY KEY, units int, loaded_at timestamptz DEFAULT now());
CREATE SUBSCRIPTION depot CONNECTION 'host=publisher' PUBLICATION depot;`,
    },
    manual: 'logical-replication-publication.html',
  },

  *check(topology) {
    for (const problem of problemsOf(topology, 'skips-changes')) {
      const { columns } = problem.fault;
      const message =
        `${whoOf(problem.receiver)} will silently skip every UPDATE and DELETE of ${tablesOf(problem)}: without a key ` +
        `it compares whole rows, and it fills ${named('column', columns)}, which the publisher does not send.`;
      const help = "Give the subscriber's table a primary key on columns that the publisher sends.";
      yield* rowReport(
        topology,
        problem,
        { message, help },
        { ...columnCause(columns[0], 'is filled on the subscriber'), isRoot: true },
      );
    }
  },
};
