import { type Fix, historySteps } from '../changes/fix';
import type { Step } from '../changes/step';
import type { Finding } from './finding';

/** A finding's best fix that has steps. */
export function fixWithSteps(finding: Finding): Fix | undefined {
  return finding.fixes().find(({ migration }) => migration);
}

export function bestSteps(finding: Finding): readonly Step[] {
  return fixWithSteps(finding)?.migration ?? [];
}

/** The best fix of each finding, one after another. */
export function fixSteps(findings: readonly Finding[]): Step[] {
  return stepsOfFixes(compatibleFixes(findings).values());
}

/** Each fix is worked out by itself, so one that lists a table anew would undo an earlier one that does. */
export function compatibleFixes(findings: readonly Finding[]): Map<Finding, Fix> {
  const listings = new Map<string, string>();
  const chosen = new Map<Finding, Fix>();
  for (const finding of findings) {
    const fix = fixWithSteps(finding);
    const own = (fix?.migration ?? []).flatMap(({ node, sql = '' }) =>
      [...sql.matchAll(LISTING)].map((match) => [[node, match[1], match[2]].join(), match[3] ?? ''] as const),
    );
    if (!fix || own.some(([key, rest]) => (listings.get(key) ?? rest) !== rest)) continue;
    for (const [key, rest] of own) listings.set(key, rest);
    chosen.set(finding, fix);
  }
  return chosen;
}

const LISTING = /ALTER PUBLICATION (.+?) (?:SET|ADD) TABLE (.+?)( (?:WHERE )?\([^]*?\));$/gm;

/**
 * Changes of schema come before all copies and waits, since a wait would never end while another fault stalls the
 * stream. Fixes that end alike do so once, after the last of them: a refresh fails until every missing table exists.
 */
export function stepsOfFixes(fixes: Iterable<Fix>): Step[] {
  const parts = [...fixes].map((fix) => {
    const { migration = [] } = fix;
    const cut = migration.findIndex((step, at) => step.sql !== historySteps(fix)[at]?.sql);
    return cut < 0 ? [migration, []] : [migration.slice(0, cut), migration.slice(cut)];
  });
  return [0, 1].flatMap((phase) => withSharedEndings(parts.map((part) => part[phase] ?? [])));
}

function withSharedEndings(lists: readonly (readonly Step[])[]): Step[] {
  // A tree of the later lists' steps, read from their ends.
  type Endings = Map<string, Endings>;
  const endings: Endings = new Map();
  return lists
    .toReversed()
    .flatMap((steps) => {
      let branch = endings;
      return steps.toReversed().filter(({ action, node, sql, why }) => {
        const key = JSON.stringify([action, node, sql ?? why]);
        const known = branch.get(key);
        branch.set(key, (branch = known ?? new Map<string, Endings>()));
        return !known;
      });
    })
    .reverse();
}
