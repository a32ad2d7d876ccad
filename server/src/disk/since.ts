import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { textOf } from '../base/source';
import { hasSqlExtension } from '../project/layout/files';
import type { Finding } from '../review/finding';
import type { Settings, Workspace } from '../review/workspace';
import { git } from './git';

/**
 * Reviews the files as they were where the work branched off from `ref`, and puts them back.
 * Gives a filter that keeps the findings which that review did not have.
 */
export function compareWith(
  ref: string,
  [path = '.']: readonly string[],
  workspace: Workspace,
  settings: Settings,
): (findings: readonly Finding[]) => Finding[] {
  const start = statSync(path).isDirectory() ? resolve(path) : dirname(resolve(path));
  const root = resolve(start, git(start, '--since needs a git repository', 'rev-parse', '--show-cdup').trim());
  const commit = git(
    root,
    `--since: git knows no commit "${ref}"`,
    'rev-parse',
    '--verify',
    '--quiet',
    '--end-of-options',
    `${ref}^{commit}`,
  ).trim();
  const base = git(
    root,
    `--since: "${ref}" shares no history with HEAD; a shallow clone needs fetching in full`,
    'merge-base',
    commit,
    'HEAD',
  ).trim();
  const list = (...args: string[]): string[] =>
    git(root, '--since: git failed', ...args)
      .split('\0')
      .filter(hasSqlExtension);
  const existed = new Set(list('ls-tree', '-r', '-z', '--name-only', base));
  const changed = [
    ...list('diff', '--name-only', '--no-renames', '-z', base, '--'),
    ...list('ls-files', '--others', '--exclude-standard', '-z'),
  ];

  const current = changed.map((name) => ({
    name,
    path: resolve(root, name),
    text: workspace.file(resolve(root, name))?.text,
  }));
  const put = (file: string, text: string | undefined): void =>
    text === undefined ? workspace.deleteFile(file) : workspace.setFile(file, text);
  for (const file of current)
    put(
      file.path,
      existed.has(file.name) ? git(root, '--since: git failed', 'cat-file', 'blob', `${base}:${file.name}`) : undefined,
    );
  workspace.configure({ ...settings, newFiles: new Set() });
  const before = workspace
    .review()
    .findings.map((finding) => ({ print: fingerprint(finding), path: finding.span.file.path }));

  for (const file of current) put(file.path, file.text);
  workspace.configure({ ...settings, newFiles: new Set(current.map((file) => file.path)) });
  const vanished = new Set(current.filter(({ text }) => text === undefined).map((file) => file.path));
  return (findings) => {
    // A finding is old if its own file had it, or one that may have been renamed.
    const counts = new Map<string, number>();
    for (const { print, path: file } of before) {
      const key = print + (vanished.has(file) ? '' : file);
      counts.set(key, (counts.get(key) ?? 0) + 1);
    }
    const take = (key: string): boolean => {
      const count = counts.get(key) ?? 0;
      counts.set(key, count - 1);
      return count > 0;
    };
    return findings.filter(
      (finding) => !take(fingerprint(finding) + finding.span.file.path) && !take(fingerprint(finding)),
    );
  };
}

/** The same for a finding that has only moved. */
function fingerprint({ rule, message, span }: Finding): string {
  return JSON.stringify([rule, message, textOf(span).replace(/\s+/g, ' ')]);
}
