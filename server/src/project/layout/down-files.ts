import { basename, dirname } from 'node:path/posix';
import { groupBy } from '../../base/collections';

const DOWN_FOLDER = /(?:^|\/)_?(?:downs?|downgrades?|rollbacks?|reverts?|undo)\//i;
const SURELY_DOWN = /(?:^|[./])(?:down|rollback|undo)\.\w*sql$|(?:^|\/)(?:U\d[\d._]*__|\d+\.undo\.)/i;
const PERHAPS_DOWN = /[_-]down(?=\.\w*sql$)|(?:^|[_-])(?:rollback|undo|revert)(?![a-z])/i;
const DATE = /^(?:19|20)\d\d[._-]?[01]\d[._-]?[0-3]\d$/;

const versionOf = (name: string): string | undefined => /^v?\d+(?:[._-]\d+)*/i.exec(basename(name))?.[0];
const titleOf = (name: string): string => basename(name).replace(/^[_-]|(?:[._-]up)?\.\w+$/gi, '');

/** `name` is a path with forward slashes. */
export function isSurelyDown(name: string): boolean {
  return SURELY_DOWN.test(name) || DOWN_FOLDER.test(name);
}

/** Those of a folder's files that undo a migration, and so never run going up. */
export function downFilesAmong(names: readonly string[], folderName: string): Set<string> {
  const down = new Set(names.filter((name) => isSurelyDown(`${folderName}/${name}`)));
  const doubtful = new Set(
    names.filter((name) => !down.has(name) && /sql$/i.test(name) && PERHAPS_DOWN.test(basename(name))),
  );
  if (doubtful.size === 0) return down;
  const others = names.filter((name) => !down.has(name) && !doubtful.has(name));
  const titles = new Set(others.map((name) => `${dirname(name)}/${titleOf(name)}`));
  const versions = groupBy(others, (name) => `${dirname(name)}/${versionOf(name)}`);
  for (const name of doubtful) {
    const [folder, version] = [dirname(name), versionOf(name)];
    const hasTwin = titles.has(`${folder}/${titleOf(basename(name).replace(PERHAPS_DOWN, ''))}`);
    // With a version of its own, `0012_scale_down.sql` is a migration like any other. Migrations may share a day.
    const sharesVersion = version !== undefined && !DATE.test(version) && versions.has(`${folder}/${version}`);
    const isLoneRollback = version === undefined && /[_-](?:rollback|undo|revert)\.\w+$/i.test(name);
    if (hasTwin || sharesVersion || isLoneRollback) down.add(name);
  }
  return down;
}
