import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const FOLDER = join(import.meta.dirname, '..', 'cases');

/** One file of test/cases. Its README explains the header lines. */
export interface Case {
  name: string;
  sql: string;
  versions: number[];
  expect: string[];
  outcome: string;
  probes: { node: string; sql: string }[];
  same: string[];
}

function readCase(name: string): Case {
  const sql = readFileSync(join(FOLDER, name), 'utf8');
  const header = (key: string) => [...sql.matchAll(new RegExp(`^-- ${key}: (.*)$`, 'gm'))].map((match) => match[1]!);
  const words = (key: string) => header(key)[0]?.split(/[\s,]+/);
  return {
    name: name.replaceAll('\\', '/').replace(/\.sql$/, ''),
    sql,
    versions: words('versions')?.map(Number) ?? [14, 15, 16, 17, 18],
    expect: words('expect')!.filter((rule) => rule !== 'none'),
    outcome: header('outcome')[0]!,
    probes: [...sql.matchAll(/^-- probe (\S+): (.*)$/gm)].map((match) => ({ node: match[1]!, sql: match[2]! })),
    same: header('same'),
  };
}

export const CASES: Case[] = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.sql'))
  .sort()
  .map(readCase);
