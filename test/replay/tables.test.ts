import { expect, test } from 'vitest';
import { reviewOf } from '../support/findings';

const tableAfter = (sql: string) => reviewOf(sql).topologies[0]!.catalogs[0]!.table('public', 't')!;

test.each([
  ['a int UNIQUE, b int PRIMARY KEY', ['t_pkey', 't_a_key']],
  ['a int, b int, EXCLUDE (a WITH =), PRIMARY KEY (b)', ['t_pkey', 't_a_excl']],
  ['a int PRIMARY KEY, CONSTRAINT twin UNIQUE (a)', ['twin']],
  ['a int, b int, UNIQUE (a) INCLUDE (b)', ['t_a_b_key']],
])('CREATE TABLE t (%s) makes the indexes %j, in that order', (elements, names) => {
  expect(tableAfter(`CREATE TABLE t (${elements});`).indexes.map(({ name }) => name)).toEqual(names);
});

test("an included column is part of an index's name, even one that the files do not show", () => {
  const { indexes } = tableAfter('CREATE TABLE t (a int); CREATE INDEX ON t (a) INCLUDE (added_elsewhere);');
  expect(indexes.map(({ name }) => name)).toEqual(['t_a_added_elsewhere_idx']);
});
