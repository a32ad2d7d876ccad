import { Fragment } from '../base/fragment';
import { SourceFile } from '../base/source';
import { lineageOf } from '../catalog/model/membership';
import { mayPass } from '../catalog/model/name-test';
import type { Effect } from '../catalog/model/unfollowed';
import { quoteName } from '../postgres/quote';
import type { Script } from '../project/plan';
import { publicationsByTable } from '../replication/published';
import type { Topology } from '../replication/topology';
import { isWord, tokenize } from '../sql/lexer';
import { NO_VARIABLES } from '../sql/parser';
import { maskPlaceholders } from '../sql/placeholders';
import type { Mirror } from './mirror';
import type { Move, PlanRemark } from './move';
import type { PendingStatement } from './pending';

/** The statements that cannot stand in a step as they are, or whose effect is not known. */
export function unusableStatements(topology: Topology, pending: readonly PendingStatement[]): PlanRemark[] {
  const { notes } = topology.deployment;
  const statements = new Set(pending.map(({ statement }) => statement));
  const noted = notes.flatMap((note) => {
    if (!statements.has(note.site.execution.outermost)) return [];
    const { span } = note.site.execution.outermost;
    if (note.kind === 'refusal') return { span, message: `The server refuses this statement: ${note.error}.` };
    if (note.kind === 'past-limit') return { span, message: `Replint cannot follow this statement: ${note.problem}.` };
    if (note.kind === 'password') return { span, message: HAS_PASSWORD };
    if (note.kind === 'unclosed-comment') return { span, message: 'This comment is never closed.' };
    return { span, message: 'The server refuses this write, since a published table lacks a usable replica identity.' };
  });
  const read = pending.flatMap((each) => {
    const { statement } = each;
    const message = objectionTo(each);
    return message === undefined || noted.some(({ span }) => span === statement.span)
      ? []
      : { span: statement.span, message };
  });
  const unfollowed = topology.catalogs
    .flatMap(({ unfollowedTexts }) => unfollowedTexts)
    .filter(({ site, effects }) => statements.has(site.execution.outermost) && mayBearOnStream(topology, effects))
    .map(({ site, what, remedy }) => ({ span: site.execution.outermost.span, message: `${what}. ${remedy}` }))
    .filter(({ span }) => ![...noted, ...read].some((other) => other.span === span));
  const scripts = [...new Set(pending.map(({ script }) => script))];
  return [...noted, ...read, ...unfollowed, ...scripts.flatMap(undecidedBranches)];
}

function undecidedBranches({ entries, code }: Script): PlanRemark[] {
  const branch = entries.find((entry) => entry.kind === 'branch');
  const message = `Which statements run depends on this ${code ? 'condition' : '\\if'}. Keep only those that are to run.`;
  return branch ? [{ span: branch.span, message }] : [];
}

/** Text without any effect is a removal that may not run. */
function mayBearOnStream(topology: Topology, effects: readonly Effect[]): boolean {
  const published = [...topology.derive(publicationsByTable).keys()].flatMap(lineageOf);
  const reachesNewTables = topology.catalogs.some(({ broadPublications }) => broadPublications.values().length > 0);
  const bears = ({ aspect, of }: Effect): boolean => {
    if (aspect === 'later-tables' || aspect === 'guarded-identity') return false;
    if (aspect === 'new-tables') return reachesNewTables;
    return !TABLE_ASPECTS.test(aspect) || published.some((table) => mayPass(of, table));
  };
  return effects.length === 0 || effects.some(bears);
}

const TABLE_ASPECTS = /^(?:identity|key|indexes|lost-key|columns|required|nullability|types|defaults|freed-tables)$/;

const HAS_PASSWORD =
  'This statement holds a password, which a plan would print. Set the password outside the migration.';

// These tools fill in a placeholder within a string too.
const FILLS_STRINGS = /^(?:Flyway|Liquibase|MyBatis)/;

function objectionTo({
  statement: { command, text, isDynamic },
  script,
  history,
}: PendingStatement): string | undefined {
  const hasBlank = /\$\{[\w?.:-]+\}/.test(text);
  if (command.kind === 'unfollowed') return `${command.gap.what}. ${command.gap.remedy}`;
  if (hasBlank && script.code && isDynamic)
    return 'Replint cannot work out a name or a value in this statement, and a step has to run as it stands. Write it as a constant.';
  const isFilled = hasBlank && FILLS_STRINGS.test(history.tool?.name ?? '');
  if (isFilled || maskPlaceholders(Fragment.ofFile(new SourceFile('statement', text)), NO_VARIABLES))
    return 'This statement has a placeholder, and a step has to run as it stands. Plan a copy in which it is filled in.';
  if (command.kind === 'unreadable') return `This statement does not parse: ${command.error}.`;
  if (command.kind === 'connect' || command.kind === 'include' || command.kind === 'run-results')
    return 'What this psql command runs cannot stand in a step. Write the statements into the migration.';
  if (command.kind === 'transaction' && command.verb.startsWith('rollback'))
    return 'The migration rolls back a part of its work. Keep only the statements that are to last.';
  const tokens = /password/i.test(text) ? tokenize(text) : [];
  const hasPassword = tokens.some((token, at) => isWord(token, 'password') && tokens[at + 1]?.kind === 'string');
  return hasPassword ? HAS_PASSWORD : undefined;
}

/** What no order of steps makes safe for one reader. */
export function obstaclesFor(topology: Topology, mirror: Mirror, moves: readonly Move[]): PlanRemark[] {
  return [...mirror.problems, ...lostPublications(mirror), ...sharedTables(topology, mirror, moves)];
}

/** A slot that decodes a write while its publication is missing stalls for good up to 17, and skips it on 18. */
function lostPublications({ reader, timeline }: Mirror): PlanRemark[] {
  const { moments, publications } = timeline;
  return [...(reader.upstream ? [] : reader.publications)].flatMap((name) => {
    const isMissing = (tick: number): boolean => moments[tick]?.publications.has(name) === false;
    const isSeen = moments.some(({ tick }) => isMissing(tick) && moments[tick + 1]?.followsCommit !== false);
    const moment = publications.has(name) && isSeen ? moments.find(({ tick }) => isMissing(tick)) : undefined;
    const message = `Publication ${quoteName(name)} goes away while ${reader.node} may still read it. Take it out of the subscription in an earlier release, or change it with ALTER PUBLICATION.`;
    return moment ? { span: moment.statement.span, message } : [];
  });
}

/** The steps order one publisher's rows. They do not hold where a table gets rows from elsewhere too, or sends them back. */
function sharedTables({ flows }: Topology, mirror: Mirror, moves: readonly Move[]): PlanRemark[] {
  const { reader, timeline, recopies } = mirror;
  const others = flows.filter(({ link, publisher }) =>
    link.home === reader.catalog
      ? publisher !== reader.sender
      : publisher === reader.catalog && link.home === timeline.catalog,
  );
  if (others.length === 0) return [];
  const copies = [...recopies].map(([table, { span }]) => ({ span, tables: [table], isRepair: true }) as const);
  return [...moves, ...copies].flatMap((move: Pick<Move, 'span' | 'tables' | 'oldRows' | 'newRows' | 'isRepair'>) => {
    const states = move.tables.flatMap((table) =>
      [timeline.start.get(table) ?? [], timeline.end.get(table) ?? []].flat(),
    );
    for (const { table, link, publisher } of others) {
      const state = states.find(({ schema, name }) => name === table.name && schema === table.schema.name);
      const isBack = link.home !== reader.catalog;
      const clashes = (move.oldRows !== undefined && move.oldRows !== 'validation') || move.isRepair === true;
      if (!state || !(clashes || (isBack && move.newRows))) continue;
      const cause = isBack ? `sends ${state.label} back` : `also gets rows of ${state.label} from ${publisher.node}`;
      return {
        span: move.span,
        message: `${reader.node} ${cause}, and a plan covers writes on one node. Stop the writes on all, let each catch up, and change them together.`,
      };
    }
    return [];
  });
}
