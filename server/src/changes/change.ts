import type { Edit } from '../base/edits';
import { type Execution, latest, runsBefore, type Site } from '../catalog/model/objects';
import type { Topology } from '../replication/topology';
import type { Fix } from './fix';
import { guardsOf } from './guards';
import { insertAbove, type Insertion, insertionEdits, placeAfter, placeBeside } from './placement';
import { lossyStep, runStep, type Step } from './step';
import { withWrittenNames } from './written-names';

/** One part of a fix, which can be written into the files or run as a new migration. */
export interface Change {
  readonly node: string;
  /** Whole statements, with today's names. Undefined where only `inPlace` can make the change. */
  readonly sql: string | undefined;
  /** No migration could reach the node. */
  readonly isOnlyForFiles?: boolean;
  /** The reason of its step. With `loss` it goes on from a colon. */
  readonly why: string;
  readonly loss?: Parameters<typeof lossyStep>[0];
  /** The last statement that this depends on. In the files `sql` is inserted below it. */
  readonly after: Site;
  /** The others that it depends on. A fix is not safe where it could run without one of them. */
  readonly needs?: readonly (Site | undefined)[];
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

/** A change to what the files define, or a step that only running servers need. */
export type ChangeOrStep = Change | Step;

/** A fix that has yet to be written out. */
export interface Remedy {
  readonly title: string;
  readonly safety: Fix['safety'];
  readonly changes: readonly ChangeOrStep[];
}

export function isChange(part: ChangeOrStep): part is Change {
  return 'after' in part;
}

/** Leaves out those that can be written in neither form. `before` is a statement that fails without them. */
export function buildFixes(topology: Topology, remedies: readonly Remedy[], before?: Execution): Fix[] {
  const ahead = (parts: readonly ChangeOrStep[]): Change[] =>
    parts.filter(isChange).map((each) => ({ ...each, before }));
  return remedies
    .map(({ title, safety, changes }) => buildFix(topology, title, safety, before ? ahead(changes) : changes))
    .filter(({ edits, migration }) => edits.length > 0 || migration?.length);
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
export function buildFix(
  topology: Topology,
  title: string,
  safety: Fix['safety'],
  parts: readonly ChangeOrStep[],
): Fix {
  const changes = parts.filter(isChange);
  const { edits = [], isSure = true } = editsOf(topology, changes) ?? {};
  const migration = stepsOf(topology, parts);
  const forHistory = migration && changes.length < parts.length ? stepsOf(topology, changes) : undefined;
  return { title, safety: isSure ? safety : 'unsafe', edits, migration, forHistory };
}

function stepsOf(topology: Topology, parts: readonly ChangeOrStep[]): Step[] | undefined {
  const steps: Step[] = [];
  for (const [at, part] of parts.entries()) {
    const { node, why } = part;
    const sql = part.sql === undefined ? undefined : withWrittenNames(topology, part.sql, { node });
    if (sql === undefined || (isChange(part) && (part.before ?? part.isOnlyForFiles))) return undefined;
    const previous = steps.at(-1);
    if (!isChange(part)) steps.push({ ...part, sql });
    else if (previous && canShareStep(parts[at - 1], part)) {
      const reasons = previous.why.includes(why) ? previous.why : `${previous.why} ${why}`;
      steps[steps.length - 1] = runStep(node, `${previous.sql ?? ''}\n${sql}`, reasons);
    } else steps.push(part.loss ? lossyStep(part.loss, node, sql, why) : runStep(node, sql, why));
  }
  return steps;
}

/** A tool may wrap a step in a transaction, so a refresh stays alone in its own. */
function canShareStep(first: ChangeOrStep | undefined, second: Change): boolean {
  if (!first || !isChange(first)) return false;
  return first.node === second.node && first.loss === second.loss && !first.refresh && !second.refresh;
}

function editsOf(topology: Topology, changes: readonly Change[]): { edits: Edit[]; isSure: boolean } | undefined {
  const edits: Edit[] = [];
  const insertions: Insertion[] = [];
  const done: Site[] = [];
  let isSure = true;
  for (const change of changes) {
    const { node, sql, after, inPlace, refresh } = change;
    if (inPlace) {
      edits.push(...inPlace);
      done.push(after);
      continue;
    }
    const site = refresh ? done.reduce(laterIfOrdered, after) : after;
    if (refresh?.latest && !isStale(refresh.latest, [after, ...done])) continue;
    if (sql === undefined) return undefined;
    const below = placeAfter(topology, site, { node, sql }, refresh !== undefined);
    const place = below && moveAhead(change, below);
    const insertion = place && writtenAt(topology, change, place);
    if (!insertion) return undefined;
    isSure &&= runsOnlyWithNeeds(change, insertion);
    if (place === below) insertions.push(insertion);
    else edits.push(insertAbove(insertion, insertion.sql));
    if (!refresh) done.push({ execution: below.execution, span: site.span });
  }
  return { edits: [...edits, ...insertionEdits(insertions)], isSure };
}

/** `below` itself for a change that stays there. Undefined if what it needs comes only after the failing statement. */
function moveAhead({ node, before, after, goesAbove, refresh }: Change, below: Insertion): Insertion | undefined {
  if (before?.node !== node || refresh) return goesAbove ? placeBeside(after.execution, below) : below;
  const isInSameBlock = below.execution !== before && below.execution.outermost === before.outermost;
  const place = placeBeside(before, below, isInSameBlock);
  return below.execution.order <= before.order && (place.isInBlock || !isInSameBlock) ? place : undefined;
}

function writtenAt(topology: Topology, change: Change, place: Insertion): Insertion | undefined {
  const { node, execution, isInBlock } = place;
  const sql = withWrittenNames(topology, place.sql, { node, beside: execution, isInBlock });
  if (sql === undefined) return undefined;
  const { command } = execution.statement;
  const mayBeAbsent = (command.kind === 'alter-table' && command.ifExists) || !runsOnlyWithNeeds(change, place);
  return { ...place, sql: mayBeAbsent ? sql.replace(/^ALTER TABLE /gm, '$&IF EXISTS ') : sql };
}

function runsOnlyWithNeeds({ after, needs = [after] }: Change, { guards }: Insertion): boolean {
  return needs.every((need) => !need || guardsOf(need.execution).every((guard) => guards.includes(guard)));
}

function isStale(refreshed: Site, changes: readonly Site[]): boolean {
  return changes.some((site) => runsBefore(refreshed, site));
}
