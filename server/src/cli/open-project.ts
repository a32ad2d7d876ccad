import { setFlagsFromString } from 'node:v8';
import { type Loaded, loadPaths } from '../disk/load';
import { type Settings, Workspace } from '../review/workspace';
import { loadParser } from '../sql/parser';
import { displayPath, locate } from './report/reported';

const V8_FLAGS = [
  // V8 would spend half a second checking and optimising the parser, and the exit would wait for that.
  '--no-wasm-dynamic-tiering --no-wasm-tier-up --wasm-lazy-validation',
  // A small young generation stays in the processor's cache, and each page of a large one costs a fault.
  '--semi-space-growth-factor=1 --no-allocation-site-pretenuring',
  // A review is over before costly compilations pay off.
  '--max-inlined-bytecode-size=60 --max-inlined-bytecode-size-cumulative=200 --no-regexp-peephole-optimization',
  // Node 20 starts so many at once that they crowd out the review. Later versions complain of this flag.
  process.versions.node.startsWith('20.') ? '--interrupt-budget=200000' : '',
];

/** Reads what the paths need. Throws on a missing path or a bad replint.json. */
export async function openProject(
  paths: readonly string[],
  settings: Settings,
): Promise<Loaded & { workspace: Workspace }> {
  setFlagsFromString(V8_FLAGS.join(' '));
  const parserIsReady = loadParser();
  const workspace = new Workspace(settings);
  const loaded = loadPaths(workspace, paths, settings.configPath);
  const grammarsAreReady = workspace.prepare();
  // Code leaves several times the garbage that SQL does.
  if (grammarsAreReady) setFlagsFromString('--semi-space-growth-factor=4');
  await Promise.all([parserIsReady, grammarsAreReady]);
  const [fault] = [
    ...loaded.failures.filter(({ path }) => path === settings.configPath),
    ...workspace.configFailures(),
  ];
  if (fault) {
    const place = fault.span && locate(fault.span);
    throw new Error(`${displayPath(fault.path)}${place ? `:${place.line}:${place.column}` : ''}: ${fault.message}`);
  }
  return { ...loaded, workspace };
}
