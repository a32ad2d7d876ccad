import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textOf } from '../../server/src/base/source';
import { splitText } from '../../server/src/sql/split';

const cut = (text: string) => splitText(text).map(({ span }) => textOf(span));

const WHOLE = [
  "SELECT 'a;b', 'it''s; fine';",
  "SELECT E'\\';', e'\\\\';",
  "SELECT 'ends in a backslash\\';",
  'SELECT "odd;""name";',
  'SELECT $$;$$, $tag$ $$; $tag$;',
  'SELECT a$b$ FROM t$$;',
  'SELECT /* one /* two; */ still; */ 1;',
  'SELECT 1 -- no; end\n + 2;',
  "SELECT 'π😀;';",
  'DO $$ BEGIN\nCREATE TABLE t (id int);\nEND $$;',
  'CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END;',
  'ALTER PUBLICATION p\nDROP TABLE t;',
  'ALTER PUBLICATION p\nDROP TABLE IF EXISTS t;',
  'CREATE SCHEMA s\nCREATE TABLE t (id int);',
  "INSERT INTO notes VALUES ('first;\nCREATE TABLE t (id int);\n');",
];

test.each(WHOLE)('keeps %j whole', (statement) => {
  expect(cut(`SELECT 0;\n${statement}\nSELECT 9;`)).toEqual(['SELECT 0;', statement, 'SELECT 9;']);
});

test('finds the same statements whatever lies between them', () => {
  const gap = fc.constantFrom('', ' ', '\n', '\r\n', '\r', ';;', "-- it's; a note\n", '/* " $$ */', "\n\\echo it's;\n");
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.constantFrom(...WHOLE), gap)), (parts) => {
      expect(cut(parts.flat().join(''))).toEqual(parts.map(([statement]) => statement));
    }),
  );
});

test('passes over COPY data, also with CRLF', () => {
  const text = "COPY t (a) FROM stdin;\nit's; DROP TABLE t;\n\\\\.x\n\\.\nSELECT 1;";
  expect(cut(text)).toEqual(['COPY t (a) FROM stdin;', 'SELECT 1;']);
  expect(cut(text.replaceAll('\n', '\r\n'))).toEqual(['COPY t (a) FROM stdin;', 'SELECT 1;']);
});

describe('a half-typed statement costs only itself', () => {
  const after = [
    "CREATE TABLE t (id int DEFAULT '1');",
    'DO $$ BEGIN NULL; END $$;',
    'CREATE PUBLICATION "p" FOR TABLE t;',
  ];
  test.each([
    'CREATE PUBLICATION q FOR TABLE',
    'CREATE PUBLICATION q FOR TABLE t WHERE (abs(',
    "CREATE PUBLICATION q WITH (publish = 'ins",
    'CREATE PUBLICATION "q',
    'CREATE TABLE u (id int,',
    'DO $$ BEGIN',
    'CREATE FUNCTION f() RETURNS int BEGIN ATOMIC',
    'ALTER',
  ])('%s', (broken) => {
    expect(cut([broken, ...after].join('\n'))).toEqual([broken, ...after]);
  });
});

test('a replication statement without its semicolon is a syntax error, and other SQL counts as meant', () => {
  const commands = splitText('CREATE TABLE t (id int)\nCREATE PUBLICATION p -- note\nCREATE TABLE u ()').map(
    ({ command }) => command,
  );
  expect(commands).toMatchObject([
    { kind: 'create-table' },
    { kind: 'unreadable', lacksSemicolon: true },
    { kind: 'create-table' },
  ]);
});

test('any text gives statements that are in order, apart and readable', () => {
  const piece = fc.oneof(
    fc.constantFrom(
      ';',
      "'",
      '"',
      '$$',
      '$a$',
      '/*',
      '*/',
      '--',
      '\n',
      '\r',
      '\\',
      '\\.',
      '\\gexec',
      '(',
      ')',
      ':',
      '${x}',
      '{{',
      ' ',
      "E'",
      'U&"',
    ),
    fc.constantFrom(
      '\nCREATE TABLE t ',
      '\nCREATE PUBLICATION p ',
      '\nDO ',
      'BEGIN ',
      'ATOMIC ',
      'END ',
      'IF ',
      'COPY t FROM stdin',
      'SELECT ',
    ),
    fc.string({ unit: 'grapheme', maxLength: 3 }),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      const text = pieces.join('');
      let done = 0;
      for (const { span, command } of splitText(text)) {
        expect(span.start).toBeGreaterThanOrEqual(done);
        expect(span.end).toBeGreaterThan(span.start);
        expect(command.kind).not.toBe('past-limit');
        done = span.end;
      }
      expect(done).toBeLessThanOrEqual(text.length);
    }),
    { numRuns: 2000 },
  );
});
