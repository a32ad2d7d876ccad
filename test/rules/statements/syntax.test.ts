import { describe, expect, test } from 'vitest';
import { syntaxError } from '../../../server/src/rules/statements/syntax-error';
import { unsupportedInVersion } from '../../../server/src/rules/statements/unsupported-in-version';
import { marks } from '../../support/findings';
import { ruleTester } from '../../support/rule-tester';

const TABLE = 'CREATE TABLE t (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id + 1) STORED);';
const SUBSCRIBE = "CREATE SUBSCRIPTION s CONNECTION 'host=db' PUBLICATION p";

describe('syntax-error', () => {
  const { reports, accepts, fixes } = ruleTester(syntaxError, TABLE);

  reports(
    'IF NOT EXISTS',
    `
CREATE PUBLICATION IF NOT EXISTS p;
--                    ^^^ syntax error at or near "NOT"`,
  );

  test.each([
    'ALTER PUBLICATION p DROP TABLE IF EXISTS t',
    'ALTER PUBLICATION p ADD TABLE IF NOT EXISTS t',
    'CREATE OR REPLACE PUBLICATION p',
    'CREATE PUBLICATION p FOR TABLE t WITH (publish = insert) WHERE (id > 0)',
    'CREATE PUBLICATION p FOR TABLE t ()',
    'CREATE PUBLICATION p FOR ALL TABLES EXCEPT TABLE (t)',
    'CREATE PUBLICATION p FOR ALL SEQUENCES',
    'CREATE PUBLICATION p FOR t',
    'CREATE PUBLICATION p FOR TABLES IN SCHEMA a, b WHERE (id > 0)',
    'CREATE PUBLICATION p FOR TABLES IN SCHEMA a, b (id)',
    'CREATE PUBLICATION p FOR TABLES IN SCHEMA a, b.c',
    'ALTER SUBSCRIPTION s REFRESH',
    'ALTER TABLE t REPLICA IDENTITY INDEX t_pkey',
    'ALTER TABLE t SET REPLICA IDENTITY FULL',
  ])('reports %s', (sql) => {
    expect(marks(`${TABLE}\n${sql};`)).toEqual([expect.stringMatching(/^syntax-error/)]);
  });

  accepts('other SQL that does not parse', 'CREATE TABLE subscription (id int,);\nSELEC publication FROM t;');
  accepts('DROP PUBLICATION IF EXISTS', 'DROP PUBLICATION IF EXISTS p, q;');
  accepts('a comment within a statement', 'CREATE PUBLICATION p FOR TABLE\n-- old,\nt /* , older */;');
  accepts('what a later release may parse', 'CREATE PUBLICATION p FOR ALL SEQUENCES;', { pgVersion: 19 });

  fixes('removes IF NOT EXISTS', 'CREATE PUBLICATION IF NOT EXISTS p;', 'CREATE PUBLICATION p;', { safety: 'unsafe' });
  fixes(
    'removes ALL',
    'CREATE PUBLICATION p FOR ALL TABLES IN SCHEMA a;',
    'CREATE PUBLICATION p FOR TABLES IN SCHEMA a;',
    { safety: 'safe' },
  );
  fixes(
    'puts a filter in parentheses',
    'CREATE PUBLICATION p FOR TABLE t WHERE id IN (1, 2) WITH (publish = insert);',
    'CREATE PUBLICATION p FOR TABLE t WHERE (id IN (1, 2)) WITH (publish = insert);',
    { safety: 'safe' },
  );
  fixes(
    'adds a semicolon',
    'CREATE PUBLICATION p\nCREATE PUBLICATION q;',
    'CREATE PUBLICATION p;\nCREATE PUBLICATION q;',
    { safety: 'safe' },
  );
  fixes('corrects a keyword', 'CREATE PUBLICATON p;', 'CREATE PUBLICATION p;');
});

describe('unsupported-in-version', () => {
  ruleTester(unsupportedInVersion, TABLE).reports(
    'a row filter on 14',
    `
CREATE PUBLICATION p FOR TABLE t WHERE (id > 0);
--                               ^^^^^^^^^^^^^^ syntax error at or near "WHERE"`,
    { pgVersion: 14 },
  );

  test.each([
    [15, 'CREATE PUBLICATION p FOR TABLE t (id)', '(id)'],
    [15, 'CREATE PUBLICATION p FOR TABLES IN SCHEMA CURRENT_SCHEMA', 'TABLES IN SCHEMA CURRENT_SCHEMA'],
    [15, 'CREATE PUBLICATION p FOR TABLE t, TABLE u', 'TABLE'],
    [15, `${SUBSCRIBE} WITH (two_phase = false)`, 'two_phase'],
    [15, `${SUBSCRIBE} WITH (disable_on_error)`, 'disable_on_error'],
    [15, "ALTER SUBSCRIPTION s SKIP (lsn = '0/1')", "ALTER SUBSCRIPTION s SKIP (lsn = '0/1');"],
    [16, `${SUBSCRIBE} WITH (origin = none)`, 'origin'],
    [16, `${SUBSCRIBE} WITH (streaming = parallel)`, 'parallel'],
    [16, `${SUBSCRIBE} WITH (password_required = false)`, 'password_required'],
    [16, `${SUBSCRIBE} WITH (run_as_owner)`, 'run_as_owner'],
    [17, `${SUBSCRIBE} WITH (failover)`, 'failover'],
    [18, 'ALTER SUBSCRIPTION s SET (two_phase)', 'two_phase'],
    [18, 'CREATE PUBLICATION p WITH (publish_generated_columns = stored)', 'publish_generated_columns'],
    [18, 'CREATE PUBLICATION p FOR TABLE t (id, g)', 'g'],
  ])('only from %i: %s', (since, sql, marked) => {
    const on = (pgVersion: number) => marks(`${TABLE}\n${sql};`, { pgVersion });
    expect([on(since - 1), on(since)]).toEqual([[`unsupported-in-version: ${marked}`], []]);
  });
});
