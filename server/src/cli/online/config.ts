import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ancestry } from '../../base/paths';
import { readText } from '../../disk/read';
import type { PairOptions } from '../../live/pair';
import { CONFIG_NAME } from '../../project/config/schema';

/** The file that `--config` names, else the replint.json nearest to the first path or to the working folder. */
export function readConfig([first = '.']: readonly string[], { config }: { config?: string }): PairOptions['config'] {
  const path =
    config ??
    ancestry(resolve(first))
      .map((folder) => join(folder, CONFIG_NAME))
      .find(existsSync);
  return path === undefined ? undefined : { path, text: readText(path) };
}
