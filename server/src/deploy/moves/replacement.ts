import type { Check, Column, Index } from '../../catalog/model/objects';
import { keyColumnsOf } from '../../catalog/model/write-check';
import { checksImply, indexImplies } from '../../replication/implied-constraints';
import type { TableState } from '../table-state';
import type { Moment } from '../timeline';
import type { Target } from './lookup';

// A constraint that gives way to a looser or a tighter one bears on the rows of only one side of the migration.

type Constraint = Check | Index;

const constraintsOf = (state: TableState | undefined): Constraint[] => [
  ...(state?.checks.filter(({ validated }) => validated) ?? []),
  ...(state?.indexes ?? []),
];

/** Whether all rows from before a statement keep to a constraint that it adds. */
export function heldAllAlong(target: Target, added: Constraint | undefined): boolean {
  const { start, moments } = target.mirror.timeline;
  const earlier = moments.slice(0, target.moment.tick + 1).reverse();
  const states = untilRowsChange(earlier, ({ followsCommit }) => followsCommit).map(({ before }) => before);
  return isImplied(target, added, [start, ...states]);
}

/** Whether all rows from after a statement keep to a constraint that it drops. */
export function goesOnHolding(target: Target, dropped: Constraint): boolean {
  return isImplied(target, dropped, [target.mirror.timeline.end, ...statesAhead(target)]);
}

/** Whether a primary key is made again on the same columns before any row is written, as Prisma does to retype one. */
export function comesBack(target: Target, key: Index): boolean {
  const columns = keyColumnsOf(key);
  const next = statesAhead(target)
    .flatMap((states) => states.get(target.after.table)?.indexes ?? [])
    .find(({ constraint }) => constraint === 'primary');
  return (
    next !== undefined &&
    next.deferrable === key.deferrable &&
    next.keys.length === columns.length &&
    keyColumnsOf(next).every((column) => columns.includes(column))
  );
}

function statesAhead({
  mirror: {
    timeline: { moments },
  },
  moment,
}: Target): Moment['after'][] {
  const isLast = ({ tick }: Moment): boolean => moments[tick + 1]?.followsCommit !== false;
  return untilRowsChange(moments.slice(moment.tick), isLast).map(({ after }) => after);
}

/** The first of some moments, as far as nobody can write between them. */
function untilRowsChange(moments: readonly Moment[], isLast: (moment: Moment) => boolean): Moment[] {
  const kinds = ['alter-table', 'create-index', 'drop'];
  const end = moments.findIndex(
    (moment, at) => isLast(moment) || !kinds.includes(moments[at + 1]?.statement.command.kind ?? ''),
  );
  return moments.slice(0, end + 1);
}

/** The constraints that count are those of the deploy's one end which the table also has at one of the other states. */
function isImplied(target: Target, wanted: Constraint | undefined, [edge, ...near]: Moment['before'][]): boolean {
  const { mirror, after } = target;
  const nearby = near.flatMap((states) => constraintsOf(states.get(after.table)));
  const given = constraintsOf(edge?.get(after.table)).filter(({ created }) =>
    nearby.some((each) => each.created === created),
  );
  if (!wanted || given.length === 0) return false;
  const columns = 'keys' in wanted ? wanted.keys.flatMap(({ column }) => column ?? []) : [...wanted.columns.values()];
  if (!columns.every((column) => isSteady(target, column))) return false;
  if ('keys' in wanted) return given.some((each) => 'keys' in each && indexImplies(each, wanted));
  const checks = given.filter((each) => 'expression' in each);
  return checksImply(checks, wanted, mirror.timeline.catalog) === true;
}

/** Conditions are compared by what the columns are in the end, so the deploy must leave them as they are. */
function isSteady({ mirror: { timeline }, after: { table } }: Target, column: Column): boolean {
  const [first, last] = [timeline.start, timeline.end].map((states) => states.get(table)?.columns.get(column));
  const retypes = ({ statement: { command } }: Moment): boolean =>
    command.kind === 'alter-table' &&
    command.actions.some((action) => action.kind === 'set-type' && action.column.name === column.name);
  return (
    first !== undefined &&
    first.name === last?.name &&
    first.notNull === last.notNull &&
    !timeline.moments.some(retypes)
  );
}
