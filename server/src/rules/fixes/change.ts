import { runsBefore, type Site } from '../../catalog/model';
import type { Topology } from '../../replication/topology';
import type { Edit, Fix, NodeSql } from '../rule';
import { type Insertion, insertionEdits, placeAfter } from './insert';

/** One step of a fix, which can be written into the files or run as a new migration. */
export interface Change {
  readonly node: string;
  /** Whole statements, with today's names. Undefined where only the files can be changed. */
  readonly sql: string | undefined;
  /** The last statement that this depends on. In the files `sql` is inserted below it. */
  readonly after: Site;
  /** Edits that do the same in the files, in place of an insertion. */
  readonly inPlace?: readonly Edit[];
  /** `sql` refreshes a subscription: it follows all earlier changes, outside any transaction. */
  readonly refresh?: { /** The files' own latest refresh, which may come late enough. */ latest: Site | undefined };
}

/** Gives the changes both forms. They are in the order in which a migration must run them. */
export function buildFix(topology: Topology, title: string, safety: Fix['safety'], changes: readonly Change[]): Fix {
  return { title, safety, edits: editsOf(topology, changes) ?? [], migration: migrationOf(changes) };
}

function migrationOf(changes: readonly Change[]): NodeSql[] | undefined {
  const steps: NodeSql[] = [];
  for (const [at, { node, sql, refresh }] of changes.entries()) {
    if (sql === undefined) return undefined;
    const previous = steps.at(-1);
    // A tool may wrap a step in a transaction, so a refresh stays alone in its own.
    const joins = previous?.node === node && !refresh && !changes[at - 1]?.refresh;
    if (joins) steps[steps.length - 1] = { node, sql: `${previous.sql}\n${sql}` };
    else steps.push({ node, sql });
  }
  return steps;
}

function editsOf(topology: Topology, changes: readonly Change[]): Edit[] | undefined {
  const edits: Edit[] = [];
  const insertions: Insertion[] = [];
  const done: Site[] = [];
  for (const { node, sql, after, inPlace, refresh } of changes) {
    if (inPlace) {
      edits.push(...inPlace);
      done.push(after);
      continue;
    }
    const site = refresh ? done.reduce((last, each) => (runsBefore(last, each) ? each : last), after) : after;
    if (refresh?.latest && !isStale(refresh.latest, [after, ...done])) continue;
    const place = sql === undefined ? undefined : placeAfter(topology, site, { node, sql }, refresh !== undefined);
    if (!place) return undefined;
    insertions.push(place);
    if (!refresh) done.push({ step: place.step, span: site.span });
  }
  return [...edits, ...insertionEdits(insertions)];
}

function isStale(refreshed: Site, changes: readonly Site[]): boolean {
  return changes.some((site) => runsBefore(refreshed, site));
}
