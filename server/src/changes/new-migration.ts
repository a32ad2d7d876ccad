import { dirname, join } from 'node:path';
import { isInside, pathWithin } from '../base/paths';
import type { History } from '../project/plan';
import { byNumber } from '../project/tools/order';
import type { NewMigration } from '../project/tools/tools';
import { splitText } from '../sql/split';

// What stands before the version, the version, what parts it from the title, and what follows the title.
const NAME =
  /^((?:.*\/)?[A-Za-z]*[_-]?)(\d{4}-\d\d-\d\d-\d{6}|\d+)(?:[._]\d+)*(__|[_\-. ]|(?=\/))?.*?(\/(?:migration|up)\.sql|(?:\.up)?\.\w*sql)$/i;
const ENDING = /\/(?:migration|up)\.sql$|(?:\.tx)?(?:\.up)?\.\w+$/i;
const REPEATABLE = /(?:^|\/)R__/;

/** The files of a migration that runs after all others, named and marked as the history's tool does. */
export function newMigration(
  { folder, tool, scripts }: History,
  title: string,
  sql: string,
  now: Date,
): NewMigration[] {
  if (folder === undefined) return [];
  const own = scripts.map(({ file }) => file).filter(({ path }) => isInside(folder, path));
  const names = own.map(({ path }) => pathWithin(folder, path)).filter((name) => !REPEATABLE.test(name));
  const order = tool?.order ?? byNumber;
  names.sort(order);
  const [, lead = '', version = String(own.length), separator = '_', ending = '.sql'] =
    NAME.exec(names.findLast((name) => NAME.test(name)) ?? '') ?? [];
  const slug =
    title
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('_')
      .slice(0, 60) ?? 'replication';
  const id = `${nextVersion(version, now)}${separator === '.' ? '_' : separator}${slug}`;
  const last = names.at(-1);
  const numbered = lead + id + ending;
  // By name, `10_` comes before `9_`, and any number before `init.sql`.
  const runsLast = last === undefined || order(last, numbered) < 0;
  const path = join(folder, runsLast ? numbered : last.replace(ENDING, `_${slug}$&`));

  const alone = needsNoTransaction(sql);
  const body = `${tool?.registration ? `-- ${tool.registration}\n` : ''}${sql.trimEnd()}\n`;
  const files = [{ path, text: tool?.template?.(body, { alone, id }) ?? body }];
  if (alone && tool?.optOutFile) files.push(tool.optOutFile(path));
  // Diesel refuses a migration that has no way down.
  if (ending.toLowerCase() === '/up.sql')
    files.push({ path: join(dirname(path), 'down.sql'), text: '-- Nothing to undo.\n' });
  const eol = own.at(-1)?.eol ?? '\n';
  return files.map(({ path: target, text }) => ({ path: target, text: text.replace(/\r?\n/g, eol) }));
}

/** A time stamp in the folder's own form, or the next number at its width. */
function nextVersion(last: string, now: Date): string {
  const stamp = now.toISOString().replace(/\D/g, '');
  const digits = last.replaceAll('-', '');
  const isDate = /^(?:19|20)\d\d[01]\d[0-3]\d/.test(digits);
  const isEpoch = /^1\d{9}(?:\d{3})?$/.test(digits);
  const present = isDate
    ? stamp.slice(0, digits.length)
    : isEpoch
      ? String(now.getTime()).slice(0, digits.length)
      : '0';
  const following = BigInt(digits) + 1n;
  const next = String(BigInt(present) > following ? present : following).padStart(digits.length, '0');
  return last.includes('-') ? next.replace(/^(\d{4})(\d\d)(\d\d)/, '$1-$2-$3-') : next;
}

function needsNoTransaction(sql: string): boolean {
  return splitText(sql).some(({ text }) =>
    /^(?:\w+\s+subscription\b|begin\b|create\s+(?:unique\s+)?index\s+concurrently)/i.test(text),
  );
}
