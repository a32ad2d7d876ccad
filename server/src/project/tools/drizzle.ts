import { basename, join } from 'node:path';
import { applyEdits, modify, parse } from 'jsonc-parser';
import * as v from 'valibot';
import { rewritten } from './conventions';
import { asNumbers } from './order';
import type { Tool } from './tools';

const JOURNAL = 'meta/_journal.json';
const BREAK = '--> statement-breakpoint';
/** Where each migration has a folder, this lies beside its SQL. One such file tells the tool. */
export const DRIZZLE_SNAPSHOT = /[\\/]\d[^\\/]*[\\/]snapshot\.json/;

interface JournalEntry {
  tag: string;
  when?: number;
  version?: string;
}

function entriesOf(journal: string | undefined): JournalEntry[] {
  const entry = v.object({ tag: v.string(), when: v.optional(v.number()), version: v.optional(v.string()) });
  const result = v.safeParse(v.object({ entries: v.array(entry) }), parse(journal ?? ''));
  return result.success ? result.output.entries : [];
}

/** Drizzle runs all pending files in one transaction. */
export const DRIZZLE: Tool = {
  name: 'Drizzle',
  mark: new RegExp(BREAK),
  owns: (folder) =>
    folder.read(JOURNAL) !== undefined ||
    folder.names.some(
      (name) =>
        name.endsWith('/migration.sql') &&
        (basename(folder.path) === 'drizzle' || folder.read(`${name}/../snapshot.json`) !== undefined),
    ),
  ownFiles: new RegExp(`/meta/_journal\\.json|${DRIZZLE_SNAPSHOT.source}`),
  order: asNumbers,
  select: (folder) => {
    const runs = entriesOf(folder.read(JOURNAL)).map(({ tag }) => `${tag}.sql`);
    return runs.length > 0 ? { runs, listedBy: JOURNAL } : undefined;
  },
  syntax: { separator: new RegExp(`^${BREAK}`) },
  wraps: () => true,
  sends: () => 'string',
  optOutAdvice: `Put "COMMIT;" before it and "BEGIN;" after it, and part the three by "${BREAK}".`,
  writing: {
    template: (sql, { isAlone }) => (isAlone ? `COMMIT;${BREAK}\n${sql.trimEnd()}${BREAK}\nBEGIN;\n` : sql),
    companions: ({ path }, draft) =>
      rewritten(draft, join(draft.folder.path, JOURNAL), (journal) => {
        const entries = entriesOf(journal);
        // Drizzle skips an entry that is not later than the last one it ran.
        const when = entries.reduce((latest, entry) => Math.max(latest, (entry.when ?? 0) + 1), draft.now.getTime());
        const version = entries.at(-1)?.version ?? '7';
        const entry = { idx: entries.length, version, when, tag: basename(path, '.sql'), breakpoints: true };
        const formattingOptions = { insertSpaces: true, tabSize: 2 };
        return entries.length > 0
          ? applyEdits(journal, modify(journal, ['entries', -1], entry, { formattingOptions }))
          : undefined;
      }),
  },
};
