import fc from 'fast-check';
import { reviewFiles } from '../../server/src/review/workspace';
import { type Case, CASES } from './cases';
import { edited, migrationScript, SCRIPT } from './fixed-text';
import { runCase } from './run-case';
import { SEED } from './seed';
import type { Servers } from './stage';

/** One run on real servers, and the outcome that it must have. */
interface Trial {
  label: string;
  sql: string;
  migration?: string;
  outcome: string;
}

/** Fixes that the servers accept and that cannot satisfy the case's own probes, by case and words of the title. */
const OTHER_OUTCOMES: { of: string; title: string; outcome: string }[] = [];

function trialsOf(testCase: Case, pgVersion: number): Trial[] {
  const { name, sql, outcome } = testCase;
  const files = { [SCRIPT]: sql };
  const { findings } = reviewFiles(files, { pgVersion });
  const trials = new Map<string, Trial>();
  for (const finding of findings) {
    for (const { title, edits, migration } of finding.fixes()) {
      const other = OTHER_OUTCOMES.find((each) => each.of === name && title.includes(each.title));
      const fixed = { outcome: other?.outcome ?? 'ok' };
      const text = edited(files, edits)[SCRIPT]!;
      if (edits.length > 0) trials.set(text, { ...fixed, label: `"${title}" as an edit`, sql: text });
      if (!migration || outcome === 'rejected') continue;
      const script = migrationScript(migration);
      trials.set(script, { ...fixed, label: `"${title}" as a migration`, sql, migration: script });
    }
  }
  return [{ label: 'as written', sql, outcome }, ...trials.values()];
}

/** Runs a case, and each form of each of its fixes. Gives how many runs that took, and those that went otherwise. */
export async function tryCase(servers: Servers, testCase: Case): Promise<{ runs: number; surprises: string[] }> {
  const trials = trialsOf(testCase, servers.publishers.version);
  const surprises: string[] = [];
  for (const { label, sql, migration, outcome } of trials) {
    const seen = await runCase(servers, { ...testCase, sql }, migration);
    if (seen.outcome !== outcome) surprises.push(`${label}: ${seen.outcome}, not ${outcome} (${seen.detail ?? ''})`);
  }
  return { runs: trials.length, surprises };
}

/** The cases that hold on a version, or as many of them as asked for. Each version draws its own. */
export function casesFor(version: number, size = Infinity): Case[] {
  const cases = CASES.filter(({ versions }) => versions.includes(version));
  if (size >= cases.length) return cases;
  const subset = fc.subarray(cases, { minLength: size, maxLength: size });
  return fc.sample(fc.noBias(subset), { seed: SEED + version, numRuns: 1 })[0]!;
}
