import type { Edit } from '../base/edits';
import { type Execution, latest, runsBefore, type Site } from '../catalog/model/objects';
import type { Topology } from '../replication/topology';
import type { Fix } from './fix';
import { insertAbove, type Insertion, insertionEdits, placeAfter } from './placement';
import { runStep, type Step } from './step';

/** One part of a fix, which can be written into the files or run as a new migration. */
export interface Change {
  readonly node: string;
  /** Whole statements, with today's names. Undefined where only the files can be changed. */
  readonly sql: string | undefined;
  /** The last statement that this depends on. In the files `sql` is inserted below it. */
  readonly after: Site;
  /** A statement that fails without this change. `sql` goes above it, and a later migration would come too late. */
  readonly before?: Execution;
  /** The files are to have `sql` above `after`, not below it. */
  readonly goesAbove?: boolean;
  /** Edits that do the same in the files, in place of an insertion. */
  readonly inPlace?: readonly Edit[];
  /**
   * `sql` refreshes a subscription: it follows all earlier changes, outside any transaction. The files get no new
   * refresh if `latest`, the last one in them, already follows those changes.
   */
  readonly refresh?: { latest: Site | undefined };
}

/** A fix that has yet to be written out. */
export interface Remedy {
  readonly title: string;
  readonly safety: Fix['safety'];
  readonly changes: readonly Change[];
}

/** Leaves out those that can be written in neither form. `before` is a statement that fails without them. */
export function buildFixes(topology: Topology, remedies: readonly Remedy[], before?: Execution): Fix[] {
  return remedies
    .map(({ title, safety, changes }) =>
      buildFix(topology, title, safety, before ? changes.map((change) => ({ ...change, before })) : changes),
    )
    .filter(({ edits, migration }) => edits.length > 0 || migration);
}

/** Where to add a statement: below what it needs, but not in a migration older than the one that has the finding. */
export function anchorFor(finding: Site, ...needs: (Site | undefined)[]): Site {
  const need = latest(...needs);
  if (!need) return finding;
  const isOlder = need.span.file !== finding.span.file && runsBefore(need, finding);
  return isOlder && need.execution.node === finding.execution.node ? finding : need;
}

/** `other` if the files have it run after `own`. Between histories there is no telling, so `own` stays. */
export function laterIfOrdered(own: Site, other: Site): Site {
  return runsBefore(own, other) ? other : own;
}

/** Gives the changes both forms. They are in the order in which a migration must run them. */
export function buildFix(topology: Topology, title: string, safety: Fix['safety'], changes: readonly Change[]): Fix {
  return { title, safety, edits: editsOf(topology, changes) ?? [], migration: migrationOf(title, changes) };
}

function migrationOf(title: string, changes: readonly Change[]): Step[] | undefined {
  const steps: Step[] = [];
  for (const [at, { node, sql, refresh, before }] of changes.entries()) {
    if (sql === undefined || before) return undefined;
    const previous = steps.at(-1);
    // A tool may wrap a step in a transaction, so a refresh stays alone in its own.
    const joins = previous?.node === node && !refresh && !changes[at - 1]?.refresh;
    if (joins) steps[steps.length - 1] = { ...previous, sql: `${previous.sql ?? ''}\n${sql}` };
    else steps.push(runStep(node, sql, `${title}.`));
  }
  return steps;
}

function editsOf(topology: Topology, changes: readonly Change[]): Edit[] | undefined {
  const edits: Edit[] = [];
  const insertions: Insertion[] = [];
  const ahead: { before: Execution; sql: string }[] = [];
  const done: Site[] = [];
  for (const { node, sql, after, before, goesAbove, inPlace, refresh } of changes) {
    if (inPlace) {
      edits.push(...inPlace);
      done.push(after);
      continue;
    }
    const site = refresh ? done.reduce(laterIfOrdered, after) : after;
    if (refresh?.latest && !isStale(refresh.latest, [after, ...done])) continue;
    const place = sql === undefined ? undefined : placeAfter(topology, site, { node, sql }, refresh !== undefined);
    if (!place) return undefined;
    if (before?.node === node && !refresh) {
      const isInTime = place.execution.order < before.order && place.below !== before.outermost;
      if (!isInTime && place.execution !== before) return undefined;
      ahead.push({ before, sql: place.sql });
    } else if (goesAbove) ahead.push({ before: after.execution, sql: place.sql });
    else insertions.push(place);
    if (!refresh) done.push({ execution: place.execution, span: site.span });
  }
  if (ahead[0]) edits.push(insertAbove(ahead[0].before.outermost, ahead.map(({ sql }) => sql).join('\n')));
  return [...edits, ...insertionEdits(insertions)];
}

function isStale(refreshed: Site, changes: readonly Site[]): boolean {
  return changes.some((site) => runsBefore(refreshed, site));
}
