import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { isInside } from '../base/paths';
import { SourceFile, textOf } from '../base/source';
import { isProjectFile } from '../project/layout/files';
import type { Finding } from '../review/finding';
import type { Settings, Workspace } from '../review/workspace';
import { type FormerFile, FormerFiles, readAll } from './former-files';
import { git, repositoryOf, tryGit } from './git';

/** What happened to a workspace's files. One that was only renamed is neither added nor edited. */
export interface Changes {
  readonly added: ReadonlySet<string>;
  readonly edited: ReadonlySet<string>;
  /** Each path that differs, deleted ones too, with the text that it had; undefined where there was no file. */
  readonly formerTexts: ReadonlyMap<string, string | undefined>;
}

// GitHub and GitLab give this as the former commit of a new branch.
const NO_COMMIT = /^0{40}(?:0{24})?$/;

/** Compares the workspace's files with those where the work branched off from `ref`. */
export function changedSince(ref: string, paths: readonly string[], workspace: Workspace): Changes {
  const current = new Set(workspace.paths().filter((path) => isAbsolute(path) && workspace.file(path)));
  const { former, roots } = formerFilesAt(ref, paths.length > 0 ? paths : ['.']);
  const folders = [...roots, ...[...new Set([...current].map(dirname))].filter((folder) => former.wasLinked(folder))];
  const deleted = folders
    .flatMap((folder) => former.below(folder))
    .filter((path) => isProjectFile(path) && !existsSync(path));
  const differing = [...[...current].filter((path) => !former.isSame(path)), ...deleted];
  const texts = readAll(
    new Map(differing.map((path) => [path, former.at(path)]).filter((pair): pair is [string, FormerFile] => !!pair[1])),
  );

  const plain = (text = ''): string => new SourceFile('', text).text.replaceAll('\r\n', '\n');
  const plainNow = (path: string): string => plain(workspace.file(path)?.text);
  const deletedTexts = new Set(deleted.map((path) => plain(texts.get(path))));
  const present = differing.filter((path) => current.has(path));
  return {
    added: new Set(present.filter((path) => !texts.has(path) && !deletedTexts.delete(plainNow(path)))),
    edited: new Set(present.filter((path) => texts.has(path) && plain(texts.get(path)) !== plainNow(path))),
    formerTexts: new Map(differing.map((path) => [path, texts.get(path)])),
  };
}

function formerFilesAt(ref: string, paths: readonly string[]): { former: FormerFiles; roots: string[] } {
  const former = new FormerFiles();
  const here = repositoryOf(process.cwd());
  const knowsRef = (root: string): boolean => NO_COMMIT.test(ref) || commitOf(ref, root) !== undefined;
  const roots = new Set(
    paths.map((written) => {
      const path = resolve(written);
      // The ref is one of the repository that the user is in, even for a path in its submodule.
      const root = here !== undefined && isInside(here, path) && knowsRef(here) ? here : repositoryOf(path);
      if (root !== undefined) return root;
      // The path may be a link into a repository.
      const real = realpathSync.native(path);
      former.addLink(path, real);
      return repositoryOf(real) ?? refuse('--since needs a git repository');
    }),
  );
  for (const root of NO_COMMIT.test(ref) ? [] : roots) {
    former.addLink(root, realpathSync.native(root));
    former.add(realpathSync.native(root), branchPoint(ref, root));
  }
  return { former, roots: [...roots] };
}

function refuse(message: string): never {
  throw new Error(message);
}

function commitOf(ref: string, root: string): string | undefined {
  return tryGit(root, 'rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`)?.toString().trim();
}

function branchPoint(ref: string, root: string): string {
  git(root, '--since needs a git repository that git accepts; see "git status"', 'rev-parse', '--git-dir');
  const commit = commitOf(ref, root) ?? refuse(`--since: git knows no commit "${ref}"`);
  const problem = `--since: "${ref}" shares no history with HEAD; a shallow clone needs fetching in full`;
  return git(root, problem, 'merge-base', commit, 'HEAD').trim();
}

/**
 * Reviews the files as they were before the changes, and puts them back.
 * Gives a filter that keeps the findings which that review did not have.
 */
export function newFindingsFilter(
  { added, edited, formerTexts }: Changes,
  workspace: Workspace,
  settings: Settings,
): (findings: readonly Finding[]) => Finding[] {
  const currentTexts = new Map([...formerTexts.keys()].map((path) => [path, workspace.file(path)?.text]));
  const load = (texts: Changes['formerTexts'], newFiles: Set<string>): void => {
    for (const [path, text] of texts) {
      if (text === undefined) workspace.deleteFile(path);
      else workspace.setFile(path, text);
    }
    workspace.configure({ ...settings, newFiles });
  };
  // What it took to deploy a file before it was edited or renamed is old too.
  load(formerTexts, new Set(formerTexts.keys()));
  // A finding is old if its own file had it, or one that may have been renamed.
  const before = workspace.review().findings.map((finding) => {
    const { path } = finding.span.file;
    return fingerprint(finding) + (currentTexts.has(path) && currentTexts.get(path) === undefined ? '' : path);
  });
  load(currentTexts, new Set([...added, ...edited]));

  return (findings) => {
    const counts = new Map<string, number>();
    for (const key of before) counts.set(key, (counts.get(key) ?? 0) + 1);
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
function fingerprint({ rule, severity, message, span }: Finding): string {
  return JSON.stringify([rule, severity, message, textOf(span).replace(/\s+/g, ' ')]);
}
