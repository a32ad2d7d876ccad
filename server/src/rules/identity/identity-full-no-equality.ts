import { listOf } from '../../base/wording';
import { quoteName } from '../../postgres/quote';
import { typeSql } from '../../replication/column-types';
import type { Rule } from '../rule';
import { columnCause, problemsOf, rowReport, tablesOf, whoOf } from './row-reports';

export const identityFullNoEquality: Rule = {
  id: 'identity-full-no-equality',
  severity: 'error',
  summary: 'Under REPLICA IDENTITY FULL a subscriber without a key must compare a column whose type has no equality.',
  page: {
    problem: `
A subscriber that has no key compares the old row with its own rows column by column, even when an index narrows them
down. Some types cannot be compared: \`json\`, \`jsonpath\`, \`xml\`, the geometric types, and arrays, domains and composite
types built on them. The first UPDATE or DELETE of a row with such a value fails with \`could not identify an equality
operator for type json\`, and is retried for ever.

Where the files show no subscriber, one with the publisher's schema is assumed and the finding is a warning.`,
    remedy: `
Give the subscriber's table a key that the publisher enforces too: then only the key is compared. Or store the column as
\`text\` there, which keeps each value just as it is sent. Either frees a subscription that is already stalled.

Do not use \`jsonb\` for \`json\` on the subscriber alone: it reorders keys, and refuses \`"\\u0000"\`.`,
    example: {
      bad: `
CREATE TABLE drafts (id bigint NOT NULL, body json);
ALTER TABLE drafts REPLICA IDENTITY FULL;
CREATE PUBLICATION editing FOR TABLE drafts;`,
      good: `
CREATE TABLE drafts (id bigint PRIMARY KEY, body json);
ALTER TABLE drafts REPLICA IDENTITY FULL;
CREATE PUBLICATION editing FOR TABLE drafts;`,
    },
    manual: 'logical-replication-restrictions.html',
  },

  *check(topology) {
    for (const problem of problemsOf(topology, 'no-equality')) {
      const { columns } = problem.fault;
      const typed = columns.map(({ name, type }) => `${quoteName(name)} (${type ? typeSql(type) : ''})`);
      const message =
        `${whoOf(problem.receiver)} will stall at the first UPDATE or DELETE of ${tablesOf(problem)}: under REPLICA ` +
        `IDENTITY FULL and without a key it compares every column, and ${listOf(typed)} cannot be compared.`;
      const help = 'Give the table a primary key on both sides, or store the column as text on the subscriber.';
      yield* rowReport(topology, problem, { message, help }, columnCause(columns[0], 'gets its type'));
    }
  },
};
