import { expect, test } from 'vitest';
import type { RuleInfo } from '../../../server/src/rules/rule';
import { reviewOf } from '../../support/findings';

/**
 * Declares a test for each row: a script whose marked text the server refuses with these words, and a look-alike that
 * it accepts. `«refused|accepted»` stands where the two differ, and `[[...]]` around the text that is marked.
 */
export function refuses(rule: RuleInfo, prelude: string, rows: [script: string, error: string][]): void {
  const refusalsIn = (sql: string) =>
    reviewOf(`${prelude}\n${sql.replace(/\[\[|\]\]/g, '')};`)
      .findings.filter(({ message }) => message.startsWith('PostgreSQL refuses'))
      .map(({ rule: id, span, message }) => ({
        id,
        start: span.start - prelude.length - 1,
        end: span.end - prelude.length - 1,
        message,
      }));

  test.each(rows)(`${rule.id}: %s`, (script, error) => {
    const [bad, good] = ['$1', '$2'].map((side) => script.replace(/«(.*?)\|(.*?)»/gs, side)) as [string, string];
    const place = { start: bad.indexOf('[['), end: bad.indexOf(']]') - 2 };
    expect(refusalsIn(bad)).toEqual([{ id: rule.id, ...place, message: expect.stringContaining(error) }]);
    expect(refusalsIn(good)).toEqual([]);
  });
}
