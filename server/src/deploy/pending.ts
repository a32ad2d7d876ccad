import type { Catalog } from '../catalog/model/catalog';
import type { Deployment } from '../catalog/model/deployment';
import { CodeScript } from '../project/frontends/code/script';
import type { History, Plan, Script, ScriptEntry, Section } from '../project/plan';
import { UNKNOWN_TOOL } from '../project/tools';
import type { Statement } from '../sql/command';
import { unfollowedStatement } from '../sql/unfollowed';

/** A file's own statement that has yet to run. */
export interface PendingStatement {
  readonly statement: Statement;
  readonly script: Script;
  readonly history: History;
  readonly node: string;
  /** The same object for the statements of one transaction block. */
  readonly transaction: object | undefined;
  /** The SET statement that gives it its search path, if the file has one. */
  readonly searchPath: string | undefined;
}

const REFUSES_TRANSACTION =
  /^(?:\w+\s+subscription|vacuum|reindex|call|alter\s+system|(?:create|drop)\s+(?:database|tablespace))\b|\b(?:concurrently|commit|add\s+value|pg_create_logical_replication_slot)\b/i;

/** The statements of these scripts, in the order in which they run. */
export function pendingIn({ plan }: Deployment, isPending: (script: Script) => boolean): PendingStatement[] {
  return plan.histories.flatMap((history) =>
    history.scripts.filter(isPending).flatMap((script) => statementsToRun(plan, script, history)),
  );
}

export function onNode(pending: readonly PendingStatement[], { node }: Pick<Catalog, 'node'>): PendingStatement[] {
  return pending.filter((each) => each.node === node);
}

/** A script's entries, with those of each file that it includes in the place of the `\i`. */
function entriesOf(plan: Plan, script: Script, outer: readonly Script[] = []): ScriptEntry[] {
  return script.entries.flatMap((entry) => {
    if (entry.kind !== 'statement') return entry.kind === 'section' && outer.length > 0 ? [] : entry;
    const { command } = entry;
    const included = command.kind === 'include' ? plan.options.includedScript(script.file, command) : undefined;
    if (included && !outer.includes(included)) return entriesOf(plan, included, [...outer, script]);
    return command.kind === 'set-variable' ? [] : entry;
  });
}

const OMISSION = {
  what: 'Replint cannot write the SQL of this call, and a step has to hold the whole migration',
  remedy: 'Write it as SQL.',
  tables: [],
};

/** A backfill through a model, say, is nothing to a review, but a plan without it would lose data. */
function omissionsIn(script: Script): Statement[] {
  const spans = script instanceof CodeScript ? script.omissions : [];
  return [...new Map(spans.map((span) => [span.start, span])).values()].map((span) =>
    unfollowedStatement(span, OMISSION),
  );
}

export function statementsToRun(plan: Plan, script: Script, history: History): PendingStatement[] {
  const entries = [...entriesOf(plan, script), ...omissionsIn(script)];
  const statements = entries.filter((entry) => entry.kind === 'statement');
  const hasOwnBlocks = statements.some(({ command }) => command.kind === 'transaction');
  // Where no tool decides, one transaction keeps the application from seeing half of the change.
  const isWrappedByUs =
    (history.tool ?? UNKNOWN_TOOL) === UNKNOWN_TOOL && !statements.some(({ text }) => REFUSES_TRANSACTION.test(text));
  const start = history.otherNodes.get(script.file.path) ?? history.node;
  const pending: PendingStatement[] = [];
  let node = start;
  let section: Section | undefined;
  let transaction = isWrappedByUs && !hasOwnBlocks ? {} : undefined;
  let searchPath: string | undefined;
  for (const entry of entries) {
    if (entry.kind === 'directive' && entry.directive.kind === 'node') node = entry.directive.node;
    if (entry.kind === 'section') {
      if (entry.node ?? section?.node) node = entry.node ?? start;
      section = entry;
      if (!hasOwnBlocks && !isWrappedByUs) transaction = entry.wrapped ? {} : undefined;
    }
    if (entry.kind !== 'statement') continue;
    const { command } = entry;
    if (blockVerbOf(entry) === 'begin') transaction ??= {};
    if (command.kind === 'search-path' && command.scope !== 'lasting')
      searchPath = command.path && terminated(entry).replace(/^set\s+local\b/i, 'SET');
    pending.push({ statement: entry, script, history, node, transaction, searchPath });
    if (blockVerbOf(entry) === 'commit') transaction = undefined;
  }
  return pending;
}

function blockVerbOf({ command }: Statement): string | undefined {
  return command.kind === 'transaction' ? command.verb : undefined;
}

/** A statement's text with its semicolon. */
export function terminated({ text }: Pick<Statement, 'text'>): string {
  const trimmed = text.trim();
  if (/;$|[\r\n]\\\.$/.test(trimmed)) return trimmed;
  return /--[^\r\n]*$/.test(trimmed) ? `${trimmed}\n;` : `${trimmed};`;
}

/** Statements as psql is to run them: in the transactions that their tool or their file gives them. */
export function sqlOf(statements: readonly PendingStatement[]): string {
  return statements
    .flatMap(({ statement, transaction }, at) => {
      const opens = transaction !== undefined && statements[at - 1]?.transaction !== transaction;
      const closes = transaction !== undefined && statements[at + 1]?.transaction !== transaction;
      const verb = blockVerbOf(statement);
      if (opens && closes) return verb ? [] : [terminated(statement)];
      return [
        ...(opens && verb !== 'begin' ? ['BEGIN;'] : []),
        terminated(statement),
        ...(closes && verb !== 'commit' ? ['COMMIT;'] : []),
      ];
    })
    .join('\n');
}
