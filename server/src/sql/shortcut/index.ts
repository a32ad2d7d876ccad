import type { Command } from '../command';
import type { Expr } from '../expression';
import type { Fragment } from '../fragment';
import { Cursor, UNFAMILIAR } from './cursor';
import { readExpression } from './expression';
import { readPublication } from './publication';
import { readAlterTable, readCreateIndex, readCreateTable } from './table';

const HEAD = /(?:create\s+(?:table|index|unique|unlogged|publication)|alter\s+(?:table|publication))\b/iy;
// Bounds the depth of recursion.
const MAX_CHARACTERS = 4000;

/**
 * Reads the commonest DDL straight from its tokens, several times faster than by way of libpg-query's JSON. It gives the
 * same command, or undefined for anything else: PostgreSQL's parser alone decides what is an error.
 */
export function readByShortcut(source: Fragment, start: number, end: number): Command | undefined {
  HEAD.lastIndex = start;
  return HEAD.test(source.text) ? attempt(readStatement, source, start, end) : undefined;
}

export function readExpressionByShortcut(source: Fragment): Expr | undefined {
  return attempt(readExpression, source, 0, source.text.length);
}

function attempt<Result>(
  read: (cursor: Cursor) => Result,
  source: Fragment,
  start: number,
  end: number,
): Result | undefined {
  if (end - start > MAX_CHARACTERS) return undefined;
  try {
    const cursor = new Cursor(source, start, end);
    const result = read(cursor);
    cursor.accept(';');
    return cursor.kind === undefined ? result : undefined;
  } catch (error) {
    if (error === UNFAMILIAR) return undefined;
    throw error;
  }
}

function readStatement(cursor: Cursor): Command {
  const isCreate = cursor.take() === 'create';
  if (cursor.accept('publication')) return readPublication(cursor, isCreate);
  if (cursor.accept('table')) return isCreate ? readCreateTable(cursor, 'permanent') : readAlterTable(cursor);
  if (cursor.acceptPhrase('unlogged', 'table')) return readCreateTable(cursor, 'unlogged');
  const unique = cursor.accept('unique');
  cursor.expect('index');
  return readCreateIndex(cursor, unique);
}
