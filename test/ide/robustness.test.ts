import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encloses, touches } from '../../server/src/base/source';
import { codeActions } from '../../server/src/ide/actions';
import { complete } from '../../server/src/ide/completion';
import { hover } from '../../server/src/ide/hover';
import { codeLenses } from '../../server/src/ide/lenses';
import { definition, references } from '../../server/src/ide/navigation';
import { documentSymbols } from '../../server/src/ide/symbols';
import { tree } from '../../server/src/ide/tree';
import { reviewFiles, reviewText, TEXT_PATH } from '../../server/src/review/workspace';
import { planSplit } from '../../server/src/split/plan';
import { CASES } from '../support/cases';
import { edited } from '../support/fixed-text';

const withoutHeader = (sql: string) => sql.replace(/^-- (?!replint).*\n/gm, '');

test('every feature answers at any offset of any prefix of a case', () => {
  const prefixes = fc
    .constantFrom(...CASES)
    .map(({ sql }) => withoutHeader(sql))
    .chain((sql) => fc.nat(sql.length).map((cut) => sql.slice(0, sql.length - cut)));
  fc.assert(
    fc.property(prefixes, fc.integer({ min: 14, max: 19 }), fc.nat(4), (sql, pgVersion, first) => {
      const review = reviewText(sql, { pgVersion });
      for (let offset = sql.length - first; offset >= 0; offset -= 5) {
        const shown = hover(review, TEXT_PATH, offset, 'docs:');
        if (shown) expect(shown.markdown).not.toMatch(/undefined|\[object|NaN/);
        const [item] = complete(review, TEXT_PATH, offset);
        if (item) expect(touches(item.span, offset)).toBe(true);
        const [created] = definition(review, TEXT_PATH, offset);
        if (created) expect(references(review, TEXT_PATH, offset, true)).toContain(created);
      }
      for (const { span, nameSpan } of documentSymbols(review, TEXT_PATH)) expect(encloses(span, nameSpan)).toBe(true);
      codeLenses(review, TEXT_PATH);
      tree(review);
    }),
    { numRuns: 120 },
  );
});

test('every finding of every case can be suppressed', () => {
  let suppressed = 0;
  for (const { name, sql, versions } of CASES) {
    const settings = { pgVersion: versions.at(-1) };
    const review = reviewText(sql, settings);
    const actions = codeActions(review, TEXT_PATH, 0, sql.length, new Date()).filter(({ title }) =>
      title.startsWith('Suppress'),
    );
    const offered = new Set(actions.map(({ finding }) => finding.rule));
    expect(offered, name).toEqual(new Set(review.findings.map(({ rule }) => rule)));
    for (const action of actions) {
      suppressed++;
      const after = reviewFiles(edited({ [TEXT_PATH]: sql }, action.edits), settings);
      expect(after.findings.length, name).toBeLessThan(review.findings.length);
    }
  }
  expect(suppressed).toBeGreaterThan(200);
});

test('a split of any table of any case is refused, or adds no problem', () => {
  const problems = (sql: string, pgVersion: number) =>
    new Set(reviewText(sql, { pgVersion }).findings.flatMap(({ rule, severity }) => (severity === 'info' ? [] : rule)));
  let written = 0;
  for (const { name, sql, versions } of CASES) {
    const pgVersion = versions.at(-1)!;
    const review = reviewText(sql, { pgVersion });
    for (const table of review.topologies[0]!.catalogs[0]!.tables()) {
      const plan = planSplit(review, { table: `${table.schema.name}.${table.name}`, ways: 3 });
      if ('refusal' in plan) continue;
      written++;
      const before = problems(sql, pgVersion);
      const gained = [...problems(`${sql}\n;\n${plan.sql}`, pgVersion)].filter((rule) => !before.has(rule));
      expect.soft(gained, `${table.name} in ${name}`).toEqual([]);
    }
  }
  expect(written).toBeGreaterThan(50);
});
