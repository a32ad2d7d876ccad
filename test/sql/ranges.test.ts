import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SourceFile, textOf } from '../../server/src/base/source';
import { quoteLiteral, quoteName } from '../../server/src/postgres/quote';
import { reviewText } from '../../server/src/review/workspace';
import { nodesOf } from '../../server/src/sql/expression';
import { parseExpression } from '../../server/src/sql/parser';

const withoutSpans = (value: unknown) => JSON.stringify(value, (key, part) => (key === 'span' ? undefined : part));

const { expression } = fc.letrec<{ expression: string }>((tie) => {
  const inner = tie('expression');
  const wrapped = inner.map((text) => `(${text})`);
  const shape = (template: string) =>
    fc.tuple(wrapped, wrapped, inner).map(([a, b, c]) =>
      template
        .replace('A', () => a)
        .replace('B', () => b)
        .replace('Z', () => c),
    );
  return {
    expression: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        'id',
        't."é😀"',
        '-5',
        '- (5)',
        '1.5e3',
        "'π😀'",
        "e'\\''",
        'null',
        'true',
        "date '2025-01-01'",
        "interval '1' day",
        'current_date',
        "x'1f'",
      ),
      ...[
        'A % B',
        '@ A',
        'f(Z)',
        's.f(A, /* ü */ Z)',
        'A::double precision',
        'A::timestamp(3) with time zone[]',
        'cast(Z as int)',
        'A is not null',
        'not A',
        'A and B',
        'A in (B, Z)',
        'A not between B and 1',
        'A = any (Z)',
        'case when Z then A end',
        'coalesce(Z, B)',
        'nullif(A, Z)',
        'array[Z]',
        'A collate "c"',
        'A is distinct from B',
        'A at time zone B',
        'A[1]',
        'A like B',
      ].map(shape),
    ),
  };
});

test("the text in each node's range parses to that very node", () => {
  fc.assert(
    fc.property(expression, (text) => {
      const root = parseExpression(text)!;
      expect(textOf(root.span)).toBe(text);
      for (const node of nodesOf(root))
        expect(withoutSpans(parseExpression(textOf(node.span)))).toBe(withoutSpans(node));
    }),
    { numRuns: 500 },
  );
});

test('a quoted name or literal reads back as itself, and stays on one line', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', 'A', '"', "'", '\\', '\n', '\r', '.', ' ', 'é', '😀', ';', '-', '\u2028'),
    minLength: 1,
    maxLength: 12,
  });
  fc.assert(
    fc.property(fc.oneof(text, fc.constantFrom('user', 'table', 'between')), (name) => {
      expect(parseExpression(quoteName(name))).toMatchObject({ kind: 'column', name });
      expect(parseExpression(quoteLiteral(name))).toMatchObject({ kind: 'constant', value: name });
      expect(quoteName(name) + quoteLiteral(name)).not.toMatch(/[\r\n\u2028]/);
    }),
  );
});

test('offsets and positions convert both ways under every line end', () => {
  const file = new SourceFile('text.sql', '\uFEFFa\r\n😀b\rc\n');
  expect(file.positionAt(file.text.indexOf('b'))).toEqual({ line: 1, character: 2 });
  expect(file.offsetAt({ line: 2, character: 0 })).toBe(file.text.indexOf('c'));
  expect(file.offsetAt({ line: 0, character: 99 })).toBe(1);
});

test.each([
  [
    'after text of several bytes',
    'CREATE PUBLICATION "é😀" FOR TABLE "表" WHERE (\'ü\' <> \'\' AND abs(hashint8(id)) % 4 = 0);',
    'abs(hashint8(id))',
  ],
  ['in a syntax error', 'CREATE PUBLICATION "😀😀" FOR TABLE t WHERE id > 1;', 'id'],
  [
    'in a DO block',
    'DO $$ BEGIN /* ü */ CREATE PUBLICATION p FOR TABLE t WHERE (abs(hashint8(id)) % 4 = 0); END $$;',
    'abs(hashint8(id))',
  ],
  [
    'after doubled quotes',
    "DO $$ BEGIN EXECUTE 'CREATE PUBLICATION p WITH (publish = ''insert'', colour = 1)'; END $$;",
    'colour',
  ],
  [
    'in a body in single quotes',
    "DO 'BEGIN CREATE PUBLICATION p WITH (publish = ''insert'', colour = 1); END';",
    'colour',
  ],
  ['after a placeholder', 'CREATE PUBLICATION ${name} FOR TABLE ${schema}.t WITH (colour = 1);', 'colour'],
  [
    'after a filled-in name',
    "DO $$ BEGIN EXECUTE format('CREATE PUBLICATION %I WITH (colour = 1)', 'A long name'); END $$;",
    'colour',
  ],
])('a finding is on the exact text %s', (_, sql, text) => {
  expect(reviewText(sql).findings.map(({ span }) => textOf(span))).toEqual([text]);
});
