import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { generatedFiles, RULE_PAGES } from '../../scripts/generated-files';
import { reviewFiles } from '../../server/src/review/workspace';
import { RULES } from '../../server/src/rules';
import { checkFixes } from '../support/fix-checks';

test('the generated files are current', () => {
  const files = generatedFiles();
  const stale = [...files].filter(([path, text]) => readFileSync(path, 'utf8') !== text).map(([path]) => path);
  const orphans = readdirSync(RULE_PAGES).filter((name) => !files.has(join(RULE_PAGES, name)));
  expect([...stale, ...orphans], 'run `npm run docs`').toEqual([]);
});

test.for(RULES)('the examples of $id do what its page says', ({ id, page: { example } }) => {
  expect(example).toBeDefined();
  const { deployed, bad, good, version: pgVersion, language } = example!;
  const asMigration = (sql: string) => ({
    ...(deployed && { '/project/migrations/001_deployed.sql': deployed }),
    [language ? `/project/connector.${language}` : '/project/migrations/002_example.sql']: sql,
  });
  const findingsIn = (sql: string) => reviewFiles(asMigration(sql), { pgVersion }).findings;
  expect(findingsIn(bad).map(({ rule }) => rule)).toContain(id);
  const left = findingsIn(good).filter(({ rule, severity }) => rule === id || severity !== 'info');
  expect(left.map(({ message }) => message)).toEqual([]);
  checkFixes(asMigration(bad), { pgVersion }, id);
});
