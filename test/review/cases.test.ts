import { expect, test } from 'vitest';
import { reviewFiles } from '../../server/src/review/workspace';
import { CASES } from '../support/cases';
import { checkFixes } from '../support/fix-checks';
import { SCRIPT } from '../support/fixed-text';

function problemsIn(sql: string, pgVersion: number): string[] {
  const { findings, failures } = reviewFiles({ [SCRIPT]: sql }, { pgVersion });
  expect(failures).toEqual([]);
  return [...new Set(findings.filter(({ severity }) => severity !== 'info').map(({ rule }) => rule))].sort();
}

test.for(CASES)('$name', ({ sql, versions, expect: rules }) => {
  for (const pgVersion of versions) {
    expect(problemsIn(sql, pgVersion), `on ${pgVersion}`).toEqual(rules.toSorted());
    checkFixes({ [SCRIPT]: sql }, { pgVersion });
  }
});

test('every case gives the same as Windows saves it, and its fixes still hold', () => {
  for (const { name, sql, versions, expect: rules } of CASES) {
    const [saved, pgVersion] = [sql.replaceAll('\n', '\r\n'), versions.at(-1)!];
    expect(problemsIn(`\uFEFF${saved}`, pgVersion), name).toEqual(rules.toSorted());
    checkFixes({ [SCRIPT]: saved }, { pgVersion });
  }
});
