import { basename } from 'node:path';
import type { Folder } from '../tools/tools';

const DOWN_FOLDER = /^_?(?:downs?|downgrades?|rollbacks?|reverts?|undo)$/i;
const SURELY_DOWN = /(?:^|[./])(?:down|rollback|undo)\.\w*sql$|(?:^|\/)U\d[\d._]*__/i;
const PERHAPS_DOWN = /[_-](?:down|rollback|undo|revert)\.\w*sql$/i;

const versionOf = (name: string): string | undefined => /^v?\d+(?:[._]\d+)*/i.exec(name)?.[0];

/** Whether a file undoes a migration, so that it never runs going up. */
export function isDownFile(name: string, { path, names }: Folder): boolean {
  if (DOWN_FOLDER.test(basename(path)) || SURELY_DOWN.test(name)) return true;
  if (!PERHAPS_DOWN.test(name)) return false;
  // With a version of its own, `0012_scale_down.sql` is a migration like any other.
  const version = versionOf(name);
  return version === undefined || names.some((other) => other !== name && versionOf(other) === version);
}
