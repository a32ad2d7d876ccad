const MEGABYTE = 1024 * 1024;

/** Stated in docs/limits.md. */
export const LIMITS = {
  /** V8 has no longer string. */
  fileBytes: 500 * MEGABYTE,
  /** The length of a statement that has to be parsed, which data and function bodies do not. */
  statementCharacters: 4 * MEGABYTE,
  nesting: 500,
  /** The config of a connector or an operator. */
  configBytes: 4 * MEGABYTE,
  /** Aliases in YAML can multiply a small file's values. */
  configEntries: 200_000,
};

export class PastLimit extends Error {}

export function tooDeep(): PastLimit {
  return new PastLimit(`this statement nests deeper than the limit of ${LIMITS.nesting} levels`);
}

export function checkStatementSize(text: string): void {
  if (text.length <= LIMITS.statementCharacters) return;
  throw new PastLimit(`this statement is longer than the limit of ${LIMITS.statementCharacters / MEGABYTE} MB`);
}
