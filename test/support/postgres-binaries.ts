import { execFileSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findOnPath, installedTool, installFromCondaForge, installFromDebian } from './tools';

function findInstalled(version: number): string | undefined {
  const onPath = findOnPath('initdb');
  return [
    process.env[`REPLINT_PG${version}_BIN`],
    installedTool(`postgresql-${version}`),
    `/usr/lib/postgresql/${version}/bin`,
    `/usr/pgsql-${version}/bin`,
    `/opt/homebrew/opt/postgresql@${version}/bin`,
    onPath && dirname(realpathSync(onPath)),
  ].find((bin) => bin !== undefined && majorIn(bin) === version);
}

function majorIn(bin: string): number | undefined {
  if (!existsSync(join(bin, 'postgres'))) return undefined;
  return Number(/\d+/.exec(execFileSync(join(bin, 'postgres'), ['--version'], { encoding: 'utf8' }))?.[0]);
}

function unavailable(wanted: string): Error {
  return new Error(
    `The tests need PostgreSQL ${wanted} and could not install it. Put micromamba on PATH, install PostgreSQL's ` +
      'server package, or name the folder that holds initdb in REPLINT_PG18_BIN (likewise 14 to 17).',
  );
}

/** The folder of this major version's programs, installed first if need be. */
export function postgresBin(version: number): string {
  const bin =
    findInstalled(version) ??
    installFromCondaForge(`postgresql-${version}`, `postgresql=${version}`) ??
    (installFromDebian(`postgresql-${version}`) ? findInstalled(version) : undefined);
  if (!bin) throw unavailable(String(version));
  return bin;
}

/** The version for tests that hold on any: REPLINT_PG, else the newest at hand that has row filters. */
export function testVersion(): number {
  if (process.env.REPLINT_PG) return Number(process.env.REPLINT_PG);
  const newest = () => [18, 17, 16, 15].find((version) => findInstalled(version));
  const install = () => installFromCondaForge('postgresql-18', 'postgresql=18') ?? installFromDebian('postgresql');
  const version = newest() ?? (install() ? newest() : undefined);
  if (!version) throw unavailable('15 or newer');
  return version;
}

/** The version for tests that need row filters or column lists, which 14 lacks. It says so when it departs from REPLINT_PG. */
export function versionWithFilters(): number {
  const version = testVersion();
  if (version >= 15) return version;
  process.stderr.write(`PostgreSQL ${version} has no row filters, so these tests run on 15.\n`);
  return 15;
}
