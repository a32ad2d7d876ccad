import { basename, dirname, join } from 'node:path';
import { fromBaseline, optingOutBy, rewritten, WHOLE_NUMBER } from './conventions';
import { asText } from './order';
import type { Draft, NewMigration, Tool } from './tools';

/** Atlas reads a file's directives from the comments that open it, if an empty line follows them. */
const openingOf = (text: string): string => /^(?:--.*\r?\n)*(?=[ \t]*(?:\r?\n|$))/.exec(text)?.[0] ?? '';
const isCheckpoint = (text: string): boolean => /^--\s*atlas:checkpoint\b/m.test(openingOf(text));

export const ATLAS: Tool = {
  name: 'Atlas',
  mark: /^--\s*atlas:(?:txmode|checkpoint)\b/im,
  owns: (folder) => folder.read('atlas.sum') !== undefined,
  ownFiles: /\/atlas\.sum/,
  order: asText,
  select: (folder, runs) =>
    fromBaseline(folder, runs, (name) => folder.files.ask(join(folder.path, name), isCheckpoint) === true),
  wraps: ({ text }) => !/^--\s*atlas:txmode\s+none/im.test(openingOf(text)),
  optOutAdvice: 'Start the file with "-- atlas:txmode none" and an empty line.',
  writing: {
    version: WHOLE_NUMBER,
    template: optingOutBy('-- atlas:txmode none\n'),
    companions: (migration, draft) =>
      rewritten(draft, join(draft.folder.path, 'atlas.sum'), () => checksums(migration, draft)),
  },
};

/** What `atlas migrate hash` writes. Each file's hash covers those before it too. */
function checksums(migration: NewMigration, draft: Draft): string {
  // Loaded here, since it slows the start of every other run.
  const { createHash } = process.getBuiltinModule('node:crypto');
  const { folder, earlier } = draft;
  const paths = [...folder.files.below(folder.path), ...[...earlier, migration].map(({ path }) => path)];
  const running = createHash('sha256');
  const total = createHash('sha256');
  const lines: string[] = [];
  for (const path of paths.filter((each) => dirname(each) === folder.path && each.endsWith('.sql')).sort()) {
    const text = path === migration.path ? migration.text : (draft.read(path) ?? '');
    running.update(basename(path));
    if (/^--\s*atlas:sum ignore\b/.test(text)) continue;
    const hash = running.update(text).copy().digest('base64');
    total.update(basename(path) + hash);
    lines.push(`${basename(path)} h1:${hash}\n`);
  }
  return `h1:${total.digest('base64')}\n${lines.join('')}`;
}
