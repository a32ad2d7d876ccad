import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export const isRoot = process.getuid?.() === 0;

// PostgreSQL refuses to run as root, and the user it runs as instead cannot read root's home.
const TOOLS = process.env.REPLINT_TOOLS ?? (isRoot ? '/var/cache/replint' : join(homedir(), '.cache', 'replint'));

export function findOnPath(program: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}

/** The bin folder of an earlier `installFromCondaForge(name, ...)` that ran to its end. */
export function installedTool(name: string): string | undefined {
  return existsSync(join(TOOLS, name, '.complete')) ? join(TOOLS, name, 'bin') : undefined;
}

/** Returns the package's bin folder, or undefined on a machine without micromamba. */
export function installFromCondaForge(name: string, ...specs: string[]): string | undefined {
  if (!findOnPath('micromamba')) return undefined;
  installOnce(name, `${specs.join(', ')} from conda-forge`, (prefix) =>
    execFileSync('micromamba', [
      'create',
      '-y',
      '-q',
      '-p',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      ...specs,
    ]),
  );
  return installedTool(name);
}

/** Returns the folder whose node_modules has the packages. None of their install scripts runs. */
export function installFromNpm(name: string, ...specs: string[]): string {
  return installOnce(name, `${specs.join(', ')} from npm`, (prefix) =>
    execFileSync('npm', ['install', '--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', ...specs]),
  );
}

function installOnce(name: string, what: string, install: (prefix: string) => void): string {
  const prefix = join(TOOLS, name);
  const lock = `${prefix}.lock`;
  mkdirSync(TOOLS, { recursive: true });
  // Test files run side by side, and each may be the first to need the tool.
  const deadline = Date.now() + 8 * 60_000;
  while (!tryLock(lock)) {
    if (Date.now() > deadline) throw new Error(`Another install of ${what} never ended. Delete ${lock} and try again.`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
  }
  try {
    if (!installedTool(name)) {
      console.error(`Installing ${what} into ${prefix}`);
      rmSync(prefix, { recursive: true, force: true });
      install(prefix);
      writeFileSync(join(prefix, '.complete'), '');
    }
  } finally {
    rmSync(lock, { recursive: true });
  }
  return prefix;
}

function tryLock(path: string): boolean {
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

/** Says whether the packages could be installed, which takes root and apt. */
export function installFromDebian(...packages: string[]): boolean {
  if (!isRoot || !findOnPath('apt-get')) return false;
  console.error(`Installing ${packages.join(', ')} from Debian`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  spawnSync('apt-get', ['update', '-qq'], { env });
  return (
    spawnSync('apt-get', ['install', '-y', '-qq', '-o', 'DPkg::Lock::Timeout=300', ...packages], { env }).status === 0
  );
}

/** A free loopback port below 32768, where outgoing connections do not take theirs. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = 20_000 + Math.floor(Math.random() * 12_000);
    const isFree = await new Promise<boolean>((resolve) => {
      const server = createServer();
      server.once('error', () => resolve(false));
      server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
    });
    if (isFree) return port;
  }
}
