import fc from 'fast-check';
import { groupBy } from '../../server/src/base/collections';
import type { Finding } from '../../server/src/review/finding';
import { reviewFiles } from '../../server/src/review/workspace';
import { type Case, CASES } from './cases';
import { isAboutDeploy } from './fix-trials';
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

/** Fixes that work, and that a case's own `same` line cannot show to work. Their outcome is `diverged`. */
const UNPROVABLE = [
  // The case compares with what the filter was meant to do.
  { of: /^filters\//, title: /keep sending every row/ },
  // The fix says that it skips the update which the case compares.
  { of: /^advice\//, title: /Stop publishing UPDATE/ },
  // The edit is for files that are not yet deployed, and these cases have a running stream with old rows.
  { of: /column-(?:dropped-on-subscriber|with-random-default)/, title: /\(if deployed, .* as an edit/ },
  // The case checks that the slot is still there.
  { of: /slot-detached-and-forgotten/, title: /Drop the slot/ },
  // The case reads the subscriber's table under its old name.
  { of: /table-renamed-on-publisher-only/, title: /Rename/ },
];

const distinct = <Item>(items: Item[], keyOf: (item: Item) => string) => [
  ...new Map(items.map((item) => [keyOf(item), item])).values(),
];

function trialsOf({ name, sql, outcome, expect }: Case, pgVersion: number): Trial[] {
  const files = { [SCRIPT]: sql };
  // Beside the fault that a case shows, a note or a rule about deploying has a fix for something else.
  const isAside = ({ rule, severity }: Finding) =>
    (severity === 'info' || isAboutDeploy(rule)) && expect.some((other) => other !== rule);
  const { findings } = reviewFiles(files, { pgVersion });
  const offered = findings.filter((finding) => !isAside(finding)).flatMap((finding) => finding.fixes());
  // Sibling filters share a fault, and the stream recovers only when all have had the same fix.
  const fixed = [...groupBy(offered, ({ title }) => title)].flatMap(([title, fixes]) => {
    const edits = distinct(
      fixes.flatMap((fix) => fix.edits),
      ({ span, text }) => `${span.start} ${text}`,
    );
    const scripts = fixes.flatMap(({ migration }) =>
      migration && outcome !== 'rejected' ? [migrationScript(migration)] : [],
    );
    return [
      ...(edits.length > 0 ? [{ label: `"${title}" as an edit`, sql: edited(files, edits)[SCRIPT]! }] : []),
      ...(scripts.length > 0
        ? [{ label: `"${title}" as a migration`, sql, migration: [...new Set(scripts)].join('') }]
        : []),
    ];
  });
  const outcomeOf = (label: string) =>
    UNPROVABLE.some(({ of, title }) => of.test(name) && title.test(label)) ? 'diverged' : 'ok';
  return [
    { label: 'as written', sql, outcome },
    ...fixed.map((trial) => ({ ...trial, outcome: outcomeOf(trial.label) })),
  ];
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
