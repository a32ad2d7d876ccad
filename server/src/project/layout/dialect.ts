// Beside PostgreSQL's migrations may lie those of SQLite, MySQL or ClickHouse, with the same names and marks.
import { isSymbol, isWord, type Token, tokenize } from '../../sql/lexer';

const DIALECT_NAME = /^(?:sqlite3?|clickhouse|mysql|mariadb|mssql|sqlserver|oracle|duckdb|h2|hsqldb|db2)\d*$/;
const FILLER_WORD = /^(?:db|database|sql|migrations?|migrate|schemas?|scripts?|init|v?\d*)$/;
const MAY_BE_OTHER =
  /\b(?:table|exists)\s*`|auto_?increment|\bengine\b|\bpragma\b|\browid\b|\btable\s+(?:if\s+not\s+exists\s+)?\[/i;
const POSTGRES_WORDS = ['bigserial', 'jsonb', 'timestamptz', 'bytea', 'plpgsql', 'tsvector', 'gen_random_uuid'];

/** `sqlite` and `mysql_migrations` do. `mysql-to-postgres` and `price-oracle` do not. */
export function namesOtherDialect(folderName: string): boolean {
  const words = folderName.toLowerCase().split(/[^a-z0-9]+/);
  const isOfMigrations =
    words.some((word) => /^migrations?$/.test(word)) && !/postgres|\bpg|[_-](?:to|from)[_-]/i.test(folderName);
  return (
    words.some((word) => DIALECT_NAME.test(word)) &&
    (isOfMigrations || words.every((word) => DIALECT_NAME.test(word) || FILLER_WORD.test(word)))
  );
}

/** Whether the code, outside comments and strings, has syntax that PostgreSQL refuses and another database takes. */
export function hasOtherDialect(text: string): boolean {
  // A Liquibase changeset may be for another database alone, and a psql script may hold anything after a backslash.
  if (!MAY_BE_OTHER.test(text) || /^--\s*changeset\b.*\bdbms:|^\s*\\[a-z.]/im.test(text)) return false;
  return someToken(text, (token, before, after) => {
    const followsTable = isWord(before, 'table', 'exists');
    if (token.kind === 'operator') return followsTable && token.value.startsWith('`');
    if (isSymbol(token, '[')) return followsTable;
    if (isWord(token, 'pragma')) return !before || isSymbol(before, ';');
    if (isWord(token, 'rowid')) return isWord(before, 'without');
    if (isWord(token, 'engine')) return isSymbol(before, ')') && isSymbol(after, '=');
    const followsType = isSymbol(before, ')') || isWord(before, 'key', 'null', 'int', 'integer', 'bigint', 'unsigned');
    return followsType && isWord(token, 'auto_increment', 'autoincrement');
  });
}

/** Whether the code has something that only PostgreSQL takes. */
export function hasPostgresSyntax(text: string): boolean {
  return someToken(
    text,
    (token, before) =>
      isWord(token, ...POSTGRES_WORDS) ||
      (isWord(token, 'publication', 'subscription', 'extension') && isWord(before, 'create', 'alter', 'drop')) ||
      (isWord(token, 'identity') && isWord(before, 'replica')),
  );
}

const TOKENS_AT_ONCE = 1000;

/** A dump can be too large to hold all of its tokens. */
function someToken(text: string, isMatch: (token: Token, before?: Token, after?: Token) => boolean): boolean {
  let [before, token]: (Token | undefined)[] = [];
  for (let tokens; (tokens = tokenize(text, token?.end ?? 0, text.length, TOKENS_AT_ONCE)).length > 0;) {
    for (const after of tokens) {
      if (token && isMatch(token, before, after)) return true;
      [before, token] = [token, after];
    }
  }
  return token !== undefined && isMatch(token, before);
}
