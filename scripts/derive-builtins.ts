// Writes what PostgreSQL 14 to 18 have built in, as their own catalogs tell it. Run with `npm run facts`.
import { writeFileSync } from 'node:fs';
import { type Builtins, readBuiltins, SECTIONS } from '../test/support/builtins';
import { Cluster } from '../test/support/postgres';

const VERSIONS = [14, 15, 16, 17, 18];
const OUTPUT = 'server/src/postgres/builtins.generated.json';

/**
 * A line for each name: the name, a space and its entries, joined by `;`. An entry that some versions lack ends in `@`
 * and the versions that have it.
 */
function merge(byVersion: Map<number, Builtins>, section: keyof Builtins): string[] {
  const names = new Map<string, Map<string, number[]>>();
  for (const [version, builtins] of byVersion) {
    for (const { name, entry } of builtins[section]) {
      const entries = names.get(name) ?? new Map<string, number[]>();
      names.set(name, entries.set(entry, [...(entries.get(entry) ?? []), version]));
    }
  }
  const encode = ([entry, versions]: [string, number[]]) =>
    versions.length === VERSIONS.length ? entry : `${entry}@${versions.join(',')}`;
  return [...names.keys()].sort().map((name) => `${name} ${[...names.get(name)!].map(encode).join(';')}`);
}

async function main(): Promise<void> {
  const byVersion = new Map<number, Builtins>();
  for (const version of VERSIONS) {
    const cluster = await Cluster.start({ version });
    byVersion.set(version, await readBuiltins(cluster).finally(() => cluster.stop()));
  }
  const merged = Object.fromEntries(SECTIONS.map((section) => [section, merge(byVersion, section)]));
  writeFileSync(OUTPUT, `${JSON.stringify(merged, undefined, 1)}\n`);
  console.log(SECTIONS.map((section) => `${merged[section]!.length} ${section}`).join(', '));
}

void main();
