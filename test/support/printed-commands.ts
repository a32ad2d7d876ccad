import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { CLI, tempProject } from './cli';
import type { Followed, FollowOptions, Nodes } from './follow';
import { Walk } from './follow/walk';

const MOST_PROMPTS = 100;

/**
 * Gives a function that runs the `sh` blocks under one heading of a page, always in the same folder, and throws if a
 * command fails. Each node's URL is in a variable, such as `$PUBLISHER`, and each prompt is answered with Enter.
 */
export function printedCommands(page: string, nodes: Nodes): (heading: string) => Promise<string> {
  const sections = readFileSync(join(import.meta.dirname, '..', '..', page), 'utf8').split(/^#{2,} /m);
  const cwd = tempProject({});
  const urls = Object.entries(nodes).map(([node, { cluster, database }]) => [
    node.toUpperCase(),
    cluster.url(database),
  ]);
  const PATH = [Object.values(nodes)[0]!.cluster.bin, process.env.PATH].join(delimiter);
  const env = {
    ...process.env,
    ...Object.fromEntries(urls),
    PATH,
    PSQLRC: join(cwd, 'none'),
    NODE: process.execPath,
    CLI,
  };
  return async (heading) => {
    const section = sections.find((each) => each.startsWith(`${heading}\n`)) ?? '';
    const blocks = [...section.matchAll(/^```sh\n([^]*?)^```$/gm)].map((match) => match[1]);
    if (blocks.length === 0) throw new Error(`${page} prints no command under "${heading}".`);
    const script = ['replint() { "$NODE" "$CLI" "$@"; }', ...blocks].join('\n');
    const running = promisify(execFile)('bash', ['-ec', script], { cwd, env });
    running.child.stdin!.on('error', () => {}).end('\n'.repeat(MOST_PROMPTS));
    return (await running).stdout;
  };
}

/** As `follow`, for work that is not a list of steps. The application writes before it, during it and after it. */
export function underWrites(
  nodes: Nodes,
  work: () => Promise<unknown>,
  options: FollowOptions = {},
): Promise<Followed> {
  return Walk.take(nodes, options, async (walk) => {
    await walk.approach({ action: 'run', node: Object.keys(nodes)[0]!, why: 'A round of writes.' });
    await work();
  });
}
