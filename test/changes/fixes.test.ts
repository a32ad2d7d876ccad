import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isLossy } from '../../server/src/changes/step';
import { reviewFiles } from '../../server/src/review/workspace';
import { IDENTITY_RULES } from '../../server/src/rules/identity';
import { OPERATION_RULES } from '../../server/src/rules/operations';
import { SUBSCRIBER_RULES } from '../../server/src/rules/subscriber';
import { ON_PUBLISHER, ON_SUBSCRIBER, SUBSCRIBE } from '../rules/snippets';
import { checkFixes } from '../support/fix-checks';
import { everyFixTrial } from '../support/fix-trials';
import { SCRIPT } from '../support/fixed-text';

const RULE_IDS = [...IDENTITY_RULES, ...SUBSCRIBER_RULES, ...OPERATION_RULES].map(({ id }) => id);
const { constantFrom: oneOf } = fc;

const table = fc.record({
  key: oneOf(' NOT NULL', ' PRIMARY KEY', ' NOT NULL UNIQUE', ' PRIMARY KEY DEFERRABLE'),
  more: oneOf(
    '',
    'ALTER TABLE t REPLICA IDENTITY FULL;',
    'ALTER TABLE t REPLICA IDENTITY NOTHING;',
    'CREATE INDEX ON t (k);',
  ),
});
const type = oneOf('int', 'text', 'json');
const members = oneOf(
  'TABLE t',
  'ALL TABLES',
  'TABLE t (k)',
  'TABLE t ("Other")',
  'TABLE t WHERE ("Other" IS NULL)',
  'TABLE t, elsewhere',
);
const later = oneOf(
  '',
  'ALTER TABLE t RENAME k TO key;',
  'ALTER TABLE t ADD COLUMN extra int NOT NULL DEFAULT 0;',
  'BEGIN;\nALTER TABLE t ADD UNIQUE (k);\nROLLBACK;',
  'DO $$ BEGIN ALTER TABLE t REPLICA IDENTITY FULL; END $$;',
  'DROP TABLE t;\nCREATE TABLE t (k int NOT NULL);',
  'DELETE FROM t; -- all of them',
  'ALTER PUBLICATION p RENAME TO q;',
);

const history = fc
  .record({ table, type, members, copy: fc.option(table, { nil: undefined, freq: 3 }) })
  .map(({ table, type, members, copy }) => {
    const create = ({ key, more }: typeof table) => `CREATE TABLE t (k int${key}, "Other" ${type});\n${more}`;
    const subscriber = copy ? [ON_SUBSCRIBER, create(copy), SUBSCRIBE, ON_PUBLISHER] : [];
    return [create(table), `CREATE PUBLICATION p FOR ${members};`, ...subscriber].join('\n');
  });

function problemsIn(sql: string, pgVersion: number): string[] {
  const { findings, failures } = reviewFiles({ [SCRIPT]: sql }, { pgVersion });
  expect(failures).toEqual([]);
  return findings.filter(({ severity }) => severity !== 'info').map(({ rule }) => rule);
}

test('every fix of a generated history parses, loses its finding and gains none', () => {
  fc.assert(
    fc.property(history, later, oneOf(15, 16, 18), (start, end, pgVersion) => {
      const sql = `${start}\n${end}`;
      // One fault at a time: where one hides another, mending it rightly brings that to light.
      const [rule, ...others] = problemsIn(sql, pgVersion);
      fc.pre(RULE_IDS.includes(rule ?? '') && others.length === 0);
      fc.pre(problemsIn(start, pgVersion).every((earlier) => earlier === rule));
      checkFixes({ [SCRIPT]: sql }, { pgVersion });
    }),
    { numRuns: 100 },
  );
});

test('a fix that has only steps is not offered for a write that fails before they could run', () => {
  const table = 'CREATE TABLE t (k int);';
  const lines = [
    table,
    'CREATE PUBLICATION p FOR TABLE t;',
    ON_SUBSCRIBER,
    table,
    SUBSCRIBE,
    ON_PUBLISHER,
    'DELETE FROM t;',
  ];
  checkFixes({ [SCRIPT]: lines.join('\n') }, { pgVersion: 15 });
});

test('every step has a reason, and one that empties or drops says so first', () => {
  for (const { action, sql = '', why } of everyFixTrial().flatMap(({ steps }) => steps)) {
    expect(why, sql).toMatch(/^[A-Z].+\.$/);
    if (action === 'run' && /\b(TRUNCATE|DELETE FROM|pg_drop_replication_slot)\b/.test(sql))
      expect(isLossy({ why }), sql).toBe(true);
  }
});
