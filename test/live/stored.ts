// Recordings of every scene on real servers of each version. `npx tsx scripts/record-states.ts` makes them anew.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { readRecording, writeRecording } from '../../server/src/diagnosis/recording';
import type { Takes } from './scenes';
import type { State } from './states';

export const VERSIONS = [14, 15, 16, 17, 18];

export interface StoredScene {
  states: State[];
  takes: Takes;
}

const pathOf = (version: number) => join(import.meta.dirname, 'recordings', `postgresql-${version}.json.br`);

export function store(version: number, scenes: StoredScene[]): void {
  const json = JSON.stringify(scenes, (_, value) => (value?.samples ? writeRecording(value) : value));
  writeFileSync(pathOf(version), brotliCompressSync(json));
}

export function stored(version: number): StoredScene[] {
  const json = brotliDecompressSync(readFileSync(pathOf(version))).toString();
  return JSON.parse(json, (_, value) =>
    typeof value === 'string' && value.startsWith('{') ? readRecording(value) : value,
  );
}

/** The takes of one state, to alter as a test needs. */
export function takesOf(state: State, version = 18): Takes {
  return stored(version).find(({ states }) => states.includes(state))!.takes;
}
