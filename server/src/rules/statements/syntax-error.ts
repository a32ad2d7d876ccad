import type { Refusal } from '../../catalog/events';
import { Tokens } from '../../sql/read/tokens';
import { Fragment } from '../../sql/fragment';
import { nearest } from '../../sql/spelling';
import type { Rule } from '../rule';
import { refusalsOf, toReport } from './refusals';

export const syntaxError: Rule = {
  id: 'syntax-error',
  severity: 'error',
  summary: 'A replication statement does not parse.',
  page: {
    problem: `No release from 14 to 18 parses this statement about a publication, a subscription or a replica identity.
The usual causes are forms that other commands have and these lack: \`IF NOT EXISTS\`, \`DROP TABLE IF EXISTS\` inside
\`ALTER PUBLICATION\`, a row filter without parentheses, and \`ALL TABLES IN SCHEMA\`.

Other SQL is never reported, nor a statement whose placeholders keep it from parsing, nor anything on a node newer than 18.`,
    remedy: `Correct the statement. To create a publication only where it is missing, test \`pg_publication\` in a \`DO\` block.
\`DROP PUBLICATION IF EXISTS\` followed by \`CREATE\` is no substitute: it forgets the tables and can stall the slots.`,
    example: {
      bad: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION recent FOR TABLE tickets WHERE id > 5000;`,
      good: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION recent FOR TABLE tickets WHERE (id > 5000);`,
    },
    manual: 'sql-createpublication.html',
  },
  check: (topology) =>
    refusalsOf(topology, 'syntax').map((refusal) =>
      toReport({ ...refusal, ...diagnose(refusal, topology.deployment.catalogs.get(refusal.site.step.node)?.version) }),
    ),
};

const KEYWORDS = [
  'create',
  'alter',
  'drop',
  'publication',
  'subscription',
  'connection',
  'table',
  'tables',
  'schema',
  'where',
  'with',
  'refresh',
  'enable',
  'disable',
  'replica',
  'identity',
  'using',
  'index',
  'default',
  'nothing',
  'full',
];

/** Names the cause where it is a common one. */
function diagnose(
  { statement, site, repairs }: Refusal,
  version: number | undefined,
): Pick<Refusal, 'advice' | 'repairs'> {
  if (repairs?.length) return { advice: 'It needs a semicolon before the next statement.' };
  const tokens = new Tokens(Fragment.of(statement.span));
  const at = tokens.atOffset(site.span.start - statement.span.start);
  const startOf = (index: number): number => tokens.span(index).start;
  const repair = (
    advice: string,
    title: string,
    isSafe: boolean,
    ...edits: [start: number, end: number, text: string][]
  ): Pick<Refusal, 'advice' | 'repairs'> => ({
    advice,
    repairs: [
      {
        title,
        isSafe,
        edits: edits.map(([start, end, text]) => ({ span: { file: site.span.file, start, end }, text })),
      },
    ],
  });

  const condition = tokens.findWord(1, 'exists');
  const opening = tokens.findWord(1, 'if');
  if (opening < condition && condition <= tokens.last && !tokens.isWord(0, 'drop')) {
    const words = tokens.isWord(opening + 1, 'not') ? 'IF NOT EXISTS' : 'IF EXISTS';
    return repair(
      `This command has no ${words}. To run it only when needed, test the catalog in a DO block.`,
      `Remove ${words}`,
      false,
      [startOf(opening), startOf(condition + 1), ''],
    );
  }
  if (tokens.isWord(at, 'in') && tokens.isWord(at - 2, 'all')) {
    if (version === 14)
      return { advice: 'From PostgreSQL 15 a schema is published with TABLES IN SCHEMA, without ALL.' };
    return repair('A schema is published with TABLES IN SCHEMA, without ALL.', 'Remove ALL', true, [
      startOf(at - 2),
      startOf(at - 1),
      '',
    ]);
  }
  if (tokens.isWord(at - 1, 'where') && !tokens.isSymbol(at, '(') && at <= tokens.last) {
    const stop = tokens.find(
      at,
      (_, index) => index > tokens.last || tokens.isWord(index, 'with') || tokens.isSymbol(index, ','),
    );
    const { end } = tokens.span(stop - 1);
    return repair(
      'A row filter has to be in parentheses.',
      'Put the filter in parentheses',
      true,
      [startOf(at), startOf(at), '('],
      [end, end, ')'],
    );
  }
  if (tokens.isWord(at, 'where'))
    return { advice: 'A row filter follows the one table that it is for, before any WITH.' };
  if (tokens.isWord(at, 'except', 'sequences')) return { advice: 'No release up to 18 has this clause.' };
  const word = tokens.list[at];
  const meant =
    word?.kind === 'word' && !KEYWORDS.includes(word.value) ? nearest(word.value, KEYWORDS)?.toUpperCase() : undefined;
  return meant
    ? repair(`Did you mean ${meant}?`, `Change to ${meant}`, false, [site.span.start, site.span.end, meant])
    : {};
}
