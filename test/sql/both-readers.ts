import { expect } from 'vitest';
import { Fragment } from '../../server/src/sql/fragment';
import { parseTree } from '../../server/src/sql/read/ast';
import { readCommand } from '../../server/src/sql/read/command';
import { Tokens } from '../../server/src/sql/read/tokens';
import { readByShortcut } from '../../server/src/sql/shortcut';
import { SourceFile } from '../../server/src/sql/source';

/** Says whether the shortcut reads the statement, and fails unless PostgreSQL's parser then gives the same command. */
export function compareReaders(sql: string): boolean {
  const fragment = Fragment.ofFile(new SourceFile('test.sql', sql));
  const quick = readByShortcut(fragment, 0, sql.length);
  if (!quick) return false;
  const tree = parseTree(sql);
  expect(quick, sql).toEqual('error' in tree ? tree : readCommand(tree.node!, new Tokens(fragment)));
  return true;
}
