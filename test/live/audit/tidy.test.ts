import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tidy } from '../../../server/src/live/audit/pull/tidy';
import { parseExpression } from '../../../server/src/sql/parser';

test.each([
  ['(((a >= 1) AND (a <= 2)) AND b)', '((a >= 1) AND (a <= 2) AND b)'],
  ['(((a OR b) OR c) OR d)', '(a OR b OR c OR d)'],
  ["(s = ANY ((ARRAY['a'::varchar, f(1, 2)])::text[]))", "(s = ANY (ARRAY[('a'::varchar)::text, (f(1, 2))::text]))"],
  ['(ARRAY[ARRAY[1], ARRAY[2]])::numeric(4,1)[]', 'ARRAY[ARRAY[(1)::numeric(4,1)], ARRAY[(2)::numeric(4,1)]]'],
  ['\nCASE\n    WHEN a THEN 1\n    ELSE 2\nEND', 'CASE WHEN a THEN 1 ELSE 2 END'],
])('%j settles', (written, settled) => {
  expect(tidy(written)).toBe(settled);
});

test.each([
  '((a OR b) AND c)',
  '(a AND (b AND c))',
  "(a = '(x AND y) AND z'::text)",
  '(("a AND b") AND c)',
  '(f(ARRAY[1, 2]))::text[]',
  '(((ARRAY[1, 2])::text || (x)::text[]))',
])('%j stays', (written) => {
  expect(tidy(written)).toBe(written);
});

test('any name and any string come through whole, on one line', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a"\'\\\n\r\u001b\u2028([ -é🐘'), minLength: 1 });
  fc.assert(
    fc.property(text, text, (name, value) => {
      const tidied = tidy(`("${name.replaceAll('"', '""')}" = '${value.replaceAll("'", "''")}')`);
      expect(tidied).not.toMatch(/[\p{Cc}\u2028]/u);
      expect(parseExpression(tidied)).toMatchObject({ left: { name }, right: { value } });
    }),
  );
});
