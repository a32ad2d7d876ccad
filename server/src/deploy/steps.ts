import { groupBy } from '../base/collections';
import { capitalized, listOf } from '../base/wording';
import { displayName } from '../catalog/model/catalog';
import { lossyStep, runStep, type Step, waitStep } from '../changes/step';
import { doStatement } from '../changes/plpgsql';
import { awaitSlot, FLUSH_WAL } from '../changes/waits';
import { quoteName } from '../postgres/quote';
import { type Agenda, type Arrangement, isOwnTask, type OwnTask, type Task } from './arrangement';
import type { SchemaChange } from './change';
import type { Move } from './move';
import { doingsOf } from './own-files';
import { type PendingStatement, sqlOf, terminated } from './pending';
import { depthOf, type Reader } from './readers';
import { forgetSteps, resendSteps } from './repairs';
import type { Round } from './schedule';
import { withTheirSources } from './writes';

/** A step, and whether it is one that a subscriber's folder ought to have as a migration. */
export interface PlannedStep {
  readonly step: Step;
  readonly isMigration?: boolean;
}

const plain = (steps: readonly Step[]): PlannedStep[] => steps.map((step) => ({ step }));

export function stepsOf(change: SchemaChange, { rounds, agendas }: Arrangement): PlannedStep[] {
  const nearestFirst = agendas.toSorted((a, b) => depthOf(readerOf(a)) - depthOf(readerOf(b)));
  // A node in the middle of a chain passes on what it is ready for, so those behind it have to be ready first.
  const farthestFirst = agendas.toSorted((a, b) => depthOf(readerOf(b)) - depthOf(readerOf(a)));
  const steps = plain(farthestFirst.flatMap(({ follower }) => forgetSteps(follower.mirror)));
  for (const [at, round] of rounds.entries()) {
    const early = ({ slots }: Agenda): readonly Task[] => slots[2 * at] ?? [];
    const late = ({ slots }: Agenda): readonly Task[] => slots[2 * at + 1] ?? [];
    const leadsTo = (agenda: Agenda, test: (other: Agenda) => boolean): boolean =>
      agendas.some((other) => test(other) && isAtOrBehind(readerOf(other), readerOf(agenda)));
    const { pause, resume } = pauseOf(change, round);
    const resumesLate = agendas
      .flatMap(late)
      .flatMap(movesOf)
      .some(({ newRows }) => newRows);

    if (!rounds[at - 1]?.isCutShort) steps.push(...pause);
    for (const agenda of round.waitsFirst ? nearestFirst : [])
      if (leadsTo(agenda, (other) => early(other).length > 0))
        steps.push(...plain(waits(readerOf(agenda), 'written so far')));
    for (const agenda of farthestFirst) steps.push(...taskSteps(readerOf(agenda), early(agenda)));
    steps.push(...plain([...migrationSteps(change, round), ...resendSteps(change, round)]));
    if (!resumesLate) steps.push(...resume);
    const needsWait = (agenda: Agenda): boolean => late(agenda).some(needsRowsApplied);
    for (const agenda of nearestFirst) {
      if (leadsTo(agenda, needsWait))
        steps.push(...plain(waits(readerOf(agenda), 'written up to the end of the migration')));
      steps.push(...taskSteps(readerOf(agenda), late(agenda)));
    }
    if (resumesLate) steps.push(...resume);
  }
  return steps.filter(({ step }, at) => !repeatsWait(step, steps.slice(0, at)));
}

/** A second wait has nothing to wait for while writes are paused and only subscribers have run something. */
function repeatsWait({ action, node, sql }: Step, earlier: readonly PlannedStep[]): boolean {
  const last = action === 'wait' ? earlier.findLast(({ step }) => step.node === node)?.step : undefined;
  const isPaused = (): boolean => earlier.findLast(({ step }) => step.sql === undefined)?.step.action === 'pause';
  return (
    last !== undefined &&
    last.sql === sql &&
    earlier.every(({ step }) => step.action !== 'wait' || step.node === node) &&
    isPaused()
  );
}

const readerOf = ({ follower }: Agenda): Reader => follower.mirror.reader;
const movesOf = (task: Task): readonly Move[] => (isOwnTask(task) ? task.moves : [task]);

function needsRowsApplied(task: Task): boolean {
  if (!isOwnTask(task)) return task.refreshes !== 'adding';
  const isRefresh = ({ statement: { command } }: PendingStatement): boolean =>
    command.kind === 'subscription' && command.verb === 'refresh';
  return !task.statements.every(isRefresh) || task.moves.some(needsRowsApplied);
}

function isAtOrBehind(reader: Reader | undefined, other: Reader): boolean {
  return reader !== undefined && (reader.node === other.node || isAtOrBehind(reader.upstream, other));
}

function pauseOf({ timeline, followers }: SchemaChange, round: Round): Record<'pause' | 'resume', PlannedStep[]> {
  if (round.paused.size === 0) return { pause: [], resume: [] };
  const { node } = timeline.catalog;
  const all = withTheirSources(round.paused, timeline.catalog).filter(
    (table) =>
      !round.paused.has(table) ||
      followers.some(({ mirror }) => mirror.reception.firstReceives(table) < Infinity) ||
      table.isPartitioned,
  );
  const tops = all.filter(({ partitionOf }) => !partitionOf || !all.includes(partitionOf.parent));
  const namesBy = (states: SchemaChange['timeline']['start']): string =>
    [...new Set(tops.map((table) => states.get(table)?.label ?? displayName(table)))].join(', ');
  const what = listOf([...new Set(round.causes.map((move) => move.what))]);
  const advice = [...new Set(round.causes.flatMap(({ withoutPause }) => withoutPause ?? []))].slice(0, 2);
  const expand =
    advice.length > 0 ? advice.join(' ') : 'Add what is new in one release, and remove what is old in a later one.';
  const why = `Stop writing to ${namesBy(timeline.start)}. The migration ${what}, and no form of the subscriber takes both the rows from before and those from after. To do without a pause, expand and contract: ${expand.charAt(0).toLowerCase()}${expand.slice(1)}`;
  return {
    pause: plain([{ action: 'pause', node, why }]),
    resume: plain(
      round.isCutShort ? [] : [{ action: 'resume', node, why: `Write to ${namesBy(timeline.end)} again.` }],
    ),
  };
}

const AWAIT_EVERY_SLOT = doStatement(`DECLARE
  written pg_lsn := pg_current_wal_insert_lsn();
BEGIN
  WHILE EXISTS (SELECT FROM pg_replication_slots
    WHERE database = current_database() AND plugin = 'pgoutput' AND confirmed_flush_lsn < written) LOOP
    PERFORM pg_sleep(0.1);
  END LOOP;
END`);

function waits({ node, sender, links, publications }: Reader, rows: string): Step[] {
  if (links.length === 0 && publications.size > 0) {
    const why = `Ends once all that was ${rows} is applied. The files name no subscription, so this waits for every pgoutput slot of the database.`;
    return [waitStep(sender.node, `${FLUSH_WAL}\n${AWAIT_EVERY_SLOT}`, why)];
  }
  return links.map(({ subscription: { name, slot } }) =>
    waitStep(
      sender.node,
      awaitSlot(slot ?? name),
      `Ends once subscription ${quoteName(name)} on ${node} has applied all that was ${rows}.`,
    ),
  );
}

function migrationSteps({ timeline }: SchemaChange, { from, to }: Round): Step[] {
  const pendingIn = (start: number, end: number): PendingStatement[] => [
    ...new Set(timeline.moments.slice(start, end).map(({ pending }) => pending)),
  ];
  return [...groupBy(pendingIn(from, to), ({ script }) => script)].map(([script, statements]) => {
    const earlier = pendingIn(0, from).filter((each) => each.script === script);
    const isWhole = earlier.length === 0 && timeline.moments[to]?.pending.script !== script;
    const settings = earlier.map(({ statement }) => terminated(statement)).filter((sql) => /^set\s/i.test(sql));
    const why = isWhole
      ? 'The migration.'
      : `${earlier.length === 0 ? 'The first' : 'The next'} part of the migration. Subscribers have to change between its parts, so cut the file into migrations like these, or run the parts by hand.`;
    const sql = [...settings.map((setting) => setting.replace(/^set\s+local\b/i, 'SET')), sqlOf(statements)].join('\n');
    return { ...runStep(timeline.catalog.node, sql, why), file: script.file.path };
  });
}

/** Moves share a step until one stands alone, or a file of the subscriber's comes between. */
function taskSteps({ node }: Reader, tasks: readonly Task[]): PlannedStep[] {
  const groups: (OwnTask | Move[])[] = [];
  for (const task of tasks) {
    const last = groups.at(-1);
    const previous = Array.isArray(last) ? last.at(-1) : undefined;
    if (isOwnTask(task)) groups.push(task);
    else if (
      Array.isArray(last) &&
      previous &&
      !previous.standsAlone &&
      !task.standsAlone &&
      previous.isRepair === task.isRepair
    )
      last.push(task);
    else groups.push([task]);
  }
  return groups.map((group) => {
    if (Array.isArray(group))
      return { step: movesStep(node, sqlOfMoves(group), group), isMigration: !group[0]?.isRepair };
    const { statements, moves, isRemainder } = group;
    const [{ script, searchPath }] = statements;
    const sql = [...(isRemainder && searchPath ? [searchPath] : []), sqlOf(statements)].join('\n');
    const why = isRemainder
      ? 'The statements of this file that the stream does not depend on.'
      : "The subscriber's own migration.";
    return {
      step: { ...(moves.length > 0 ? movesStep(node, sql, moves) : runStep(node, sql, why)), file: script.file.path },
    };
  });
}

function movesStep(node: string, sql: string, moves: readonly Move[]): Step {
  const losses = moves.filter(({ destroysData }) => destroysData);
  const why = `${doingsOf([...losses, ...moves])}.`;
  return losses.length > 0 ? lossyStep('destroys', node, sql, why) : runStep(node, sql, capitalized(why));
}

function sqlOfMoves(moves: readonly Move[]): string {
  const reset = 'RESET search_path;';
  const lines = moves.flatMap(({ sql, searchPath }, at) =>
    searchPath === moves[at - 1]?.searchPath ? [sql] : [searchPath ?? reset, sql],
  );
  return [...lines, ...(moves.at(-1)?.searchPath === undefined ? [] : [reset])].join('\n');
}
