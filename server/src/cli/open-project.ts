import { setFlagsFromString } from 'node:v8';
import { type Loaded, loadPaths } from '../review/load';
import { type Settings, Workspace } from '../review/workspace';
import { loadParser } from '../sql/parser';
import { displayPath } from './report/reported';

/** Reads what the paths need. Throws on a missing path or a bad replint.json. */
export async function openProject(
  paths: readonly string[],
  settings: Settings,
): Promise<Loaded & { workspace: Workspace }> {
  // V8 would spend half a second optimising the parser, and the exit would wait for that.
  setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up --wasm-lazy-validation');
  // A review is short and most of what it allocates stays alive, so costly compilations and early collections gain nothing.
  setFlagsFromString(
    '--semi-space-growth-factor=1 --no-allocation-site-pretenuring --no-turbo-inlining --always-sparkplug --no-lazy-feedback-allocation');
  const parserIsReady = loadParser();
  const workspace = new Workspace(settings);
  const loaded = loadPaths(workspace, paths, settings.configPath);
  await parserIsReady;
  const [fault] = [
    ...loaded.failures.filter(({ path }) => path === settings.configPath),
    ...workspace.configFailures(),
  ];
  if (fault) throw new Error(`${displayPath(fault.path)}: ${fault.message}`);
  return { ...loaded, workspace };
}
