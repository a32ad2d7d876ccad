import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SourceFile, textOf } from '../../server/src/base/source';
import { readDirective } from '../../server/src/project/config/directives';
import { reviewText, TEXT_PATH, Workspace } from '../../server/src/review/workspace';
import { RULES } from '../../server/src/rules';
import { CASES } from '../support/cases';
import { SEED } from '../support/seed';

const HAZARD = 'CREATE PUBLICATION p FOR TABLE t WHERE (abs(hashint8(id)) % 4 = 0);';
const rulesIn = (sql: string) => reviewText(sql).findings.map(({ rule }) => rule);

// REPLINT_PREFIX_STEP=1 takes every prefix, which needs minutes.
const STEP = Number(process.env.REPLINT_PREFIX_STEP ?? 11);

test(`one in ${STEP} prefixes of every case can be reviewed, as if it were being typed`, { timeout: 900_000 }, () => {
  const problems: string[] = [];
  for (const { name, sql: file } of CASES) {
    const sql = file.replace(/^-- (?!replint).*\n/gm, '');
    const workspace = new Workspace();
    for (let end = 1 + (SEED % STEP); end <= sql.length; end += STEP) {
      workspace.setFile(TEXT_PATH, sql.slice(0, end));
      const { findings, failures } = workspace.review();
      const isOutside = findings.some(({ span }) => !(span.start >= 0 && span.start <= span.end && span.end <= end));
      if (failures.length > 0 || isOutside)
        problems.push(`${name} up to ${end}: ${failures[0]?.message ?? 'a range is outside the text'}`);
    }
  }
  expect(problems.slice(0, 10)).toEqual([]);
});

const outsideQuotes = (change: (code: string) => string) => (sql: string) =>
  sql.replace(/('[^']*'|"[^"]*"|--.*|\$\{\w+\})|[^'"$-]+/g, (all, quoted) => quoted ?? change(all));

test.each(
  Object.entries({
    CRLF: (sql: string) => sql.replaceAll('\n', '\r\n'),
    'CR alone': (sql: string) => sql.replaceAll('\n', '\r'),
    'a byte-order mark': (sql: string) => `\uFEFF${sql}`,
    'upper case': outsideQuotes((code) => code.toUpperCase()),
    'lower case': outsideQuotes((code) => code.toLowerCase()),
    'odd spacing': outsideQuotes((code) => code.replaceAll(' ', ' \t\n ')),
    'comments between words': outsideQuotes((code) => code.replaceAll(' ', ' /* é; */ ')),
    'no final semicolon': (sql: string) => sql.replace(/;\s*$/, ''),
  }),
)('the cases give the same findings with %s', (_, rewrite) => {
  for (const { name, sql, versions } of CASES) {
    const rules = (text: string) =>
      reviewText(text, { pgVersion: versions[0] })
        .findings.map(({ rule }) => rule)
        .sort();
    expect(rules(rewrite(sql)), name).toEqual(rules(sql));
  }
});

test('any comment is a directive, a malformed one or none, and names only text within it', () => {
  const part = fc.oneof(
    fc.constantFrom('ignore', 'ignore-file', 'node', 'subscription', ' ', ',', '--', ':', '17', '{', '"', 'split-gap'),
    fc.string({ maxLength: 3 }),
  );
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      const file = new SourceFile('text.sql', `-- replint-${parts.join('')}`);
      const directive = readDirective(file.text, { file, start: 0, end: file.text.length });
      expect(directive).toBeDefined();
      for (const { name, span } of directive && 'rules' in directive ? directive.rules : [])
        expect(textOf(span).toLowerCase()).toBe(name);
    }),
    { numRuns: 1000 },
  );
});

test.each([
  [
    'nests deeper than the limit of 500',
    `CREATE PUBLICATION q FOR TABLE t WHERE (${'abs('.repeat(600)}1${')'.repeat(600)} = 1);`,
  ],
  [
    'nests deeper than the limit of 500',
    `CREATE PUBLICATION q FOR TABLE t WHERE (${'('.repeat(100_000)}true${')'.repeat(100_000)});`,
  ],
  ['nests deeper than the limit of 500', `DO $$ ${'BEGIN '.repeat(600)} NULL; ${'END; '.repeat(600)} $$;`],
  ['longer than the limit of 4 MB', `CREATE PUBLICATION q FOR TABLE t WHERE (id IN (${'1,'.repeat(2_200_000)}1));`],
])('a statement that %s is refused, and the next is reviewed (%#)', (problem, statement) => {
  const { failures, findings } = reviewText(`${statement}\n${HAZARD}`);
  expect(failures.map(({ message }) => message)).toEqual([expect.stringContaining(problem)]);
  expect(findings.map(({ rule }) => rule)).toEqual(['filter-abs-overflow']);
});

test('data of any length is no statement past the limit', () => {
  const rows = "(1, 'a'),".repeat(600_000);
  const { failures, findings } = reviewText(
    `INSERT INTO t VALUES ${rows}(1, 'a');\nSELECT load('${'x'.repeat(5_000_000)}');\n${HAZARD}`,
  );
  expect([failures, findings.length]).toEqual([[], 1]);
});

test('a rule that throws costs only its own findings, visibly', () => {
  const rule = RULES.find(({ id }) => id === 'invalid-option')!;
  const { check } = rule;
  rule.check = () => {
    throw new Error('broken on purpose');
  };
  try {
    const { failures, findings } = reviewText(HAZARD);
    expect(findings.map((finding) => finding.rule)).toEqual(['filter-abs-overflow']);
    expect(failures).toMatchObject([
      { path: TEXT_PATH, message: expect.stringMatching(/rule invalid-option .*broken on purpose/) },
    ]);
  } finally {
    rule.check = check;
  }
});

const second = HAZARD.replace(' p FOR TABLE t', ' q FOR TABLE u');
test.each([
  ['the statement below', `-- replint-ignore filter-abs-overflow\n${HAZARD}\n${second}`, 1],
  ['the statement on its line', `${HAZARD} -- replint-ignore filter-abs-overflow\n${second}`, 1],
  [
    'the statement that it stands in',
    `${HAZARD.replace(' WHERE', '\n-- replint-ignore filter-abs-overflow\nWHERE')}\n${second}`,
    1,
  ],
  [
    'one of several rules, with a reason',
    `-- replint-ignore split-gap, Filter-Abs-Overflow -- ids stay small\n\n${HAZARD}`,
    0,
  ],
  ['one statement of a block', `DO $$ BEGIN\n-- replint-ignore filter-abs-overflow\n${HAZARD}\n${second}\nEND $$;`, 1],
  ['a whole block', `-- replint-ignore filter-abs-overflow\nDO $$ BEGIN\n${HAZARD}\n${second}\nEND $$;`, 0],
  ['the file', `${HAZARD}\n${second}\n-- replint-ignore-file filter-abs-overflow`, 0],
  ['nothing for another rule', `-- replint-ignore split-gap\n${HAZARD}`, 1],
  ['nothing past the next statement', `-- replint-ignore filter-abs-overflow\nSELECT 1;\n${HAZARD}`, 1],
  ['nothing from within a string', `SELECT '\n-- replint-ignore-file filter-abs-overflow\n';\n${HAZARD}`, 1],
])('a directive silences %s', (_, sql, left) => {
  expect(rulesIn(sql)).toEqual(Array(left).fill('filter-abs-overflow'));
});

test.each([
  ['-- replint-ignore filter-abs-overflw', 'Did you mean filter-abs-overflow?'],
  ['-- replint-ignore', 'needs the id of a rule'],
  ['-- replint-ingore split-gap', 'Did you mean replint-ignore?'],
  ['-- replint-node reports 9', 'give 14 or later'],
])('%s is reported', (directive, message) => {
  expect(reviewText(`${directive}\nSELECT 1;`).findings).toMatchObject([
    { rule: 'invalid-directive', message: expect.stringContaining(message) },
  ]);
});
