import { expect, test } from 'vitest';
import { reviewOf } from '../../support/findings';

const published = (columns: string[], filter: string) =>
  columns
    .map(
      (column, at) => `CREATE TABLE t${at} (${column});
CREATE PUBLICATION p${at} FOR TABLE t${at} WHERE (${filter}) WITH (publish = 'insert');`,
    )
    .join('\n');

/** Each finding as its place among the tables and its message. */
const verdicts = (sql: string) =>
  reviewOf(sql).findings.map(({ span, message }) => [span.file.positionAt(span.start).line >> 1, message]);

test.each(['abs(n) > 5', 'abs(n) > 5 OR 100 / n > 1'])(
  'tables that share the filter %s are each judged as they would be alone',
  (filter) => {
    const columns = ['n int', 'n int CHECK (n BETWEEN 1 AND 9)', 'n bigint', 'n smallint', 'n serial', 'n int'];
    // Spaces within the filter keep each of these from sharing a result.
    const alone = columns.flatMap((column, at) =>
      verdicts(published([column], filter.replace(' ', ' '.repeat(at + 2)))).map(([, message]) => [at, message]),
    );
    expect(verdicts(published(columns, filter))).toEqual(alone);
    expect(alone.map(([at]) => at)).toEqual(expect.arrayContaining([0, 2, 3, 5]));
    expect(alone.map(([at]) => at)).not.toContain(1);
  },
);

test.each([
  ['t0.n > 5', 'n int', 'missing FROM-clause entry for table "t0"'],
  ['n > 5', 'm int', 'column "n" does not exist'],
  ['n > 5', 'n text', 'operator does not exist: text > integer'],
])('the filter %s fits one table and is still refused on the next, which has %s', (filter, column, error) => {
  expect(verdicts(published(['n int', column], filter))).toEqual([[1, expect.stringContaining(error)]]);
});
