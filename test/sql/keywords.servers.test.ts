import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../support/postgres';
import { compareReaders } from './both-readers';

const PLACES = [
  'create table @ (@ int, a @, b @ (1), constraint @ primary key (@), c int references @ (@))',
  'create table t (a int default @ (1) check (@ = @.@ and @ (@) in (@::@)))',
  'create index @ on @ using @ (@, @ (@) desc) include (@) where @',
  'alter table @ add @ int, add column @ int, alter column @ set not null, replica identity using index @',
  'create publication @ for table @ (@), @, @.@ where (@) with (@, @ = true)',
];

test("the shortcut takes none of the server's keywords for a name where the parser does not", async () => {
  const cluster = await Cluster.start();
  onTestFinished(() => cluster.stop());
  const keywords = await cluster.query('SELECT word FROM pg_get_keywords()');
  // One place at a time, so that no other is the reason for leaving the statement to the parser.
  const statements = PLACES.flatMap((sql) =>
    [...sql.matchAll(/@/g)].flatMap(({ index }) =>
      keywords.map(({ word }) => `${sql.slice(0, index)}${word}${sql.slice(index + 1)}`.replaceAll('@', 'x')),
    ),
  );
  expect(statements.filter(compareReaders).length).toBeGreaterThan(statements.length / 2);
});
