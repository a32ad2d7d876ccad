import type { TextFix } from '../../base/edits';
import { PastLimit } from '../../base/limits';
import { NEWEST_VERSION } from '../../postgres/versions';
import type { History } from '../../project/plan';
import type { Command, SessionCommand, Statement, Unreadable } from '../../sql/command';
import { isName, tokenize } from '../../sql/lexer';
import { applyDefinition } from '../commands';
import { changeRows, truncate } from '../commands/change-rows';
import { forgetAbsenceOf, markEverythingUnknown, markUnknown } from '../commands/mark-unknown';
import { type Log, Scope } from '../commands/scope';
import type { ReplaySession } from '../commands/session';
import { createSlot } from '../commands/slots';
import type { Catalog } from '../model/catalog';
import { Refused } from '../model/notes';
import type { Execution, StoredRoutine } from '../model/objects';
import { catches, type Frame, Interpreter, MAX_STEPS } from '../plpgsql/interpreter';
import { type BlockValue, type BlockVariables, Evaluator, knownText } from '../plpgsql/values';
import { catalogsFor } from './implied-subscriber';

// Whether these are raised depends on what exists, which is what guards test.
const GUARDED = [
  'duplicate_object',
  'undefined_object',
  'undefined_table',
  'undefined_column',
  'invalid_schema_name',
  'object_not_in_prerequisite_state',
  'invalid_object_definition',
];
// Only a block assigns, and each has variables of its own.
const NO_VARIABLES: BlockVariables = new Map();
const MAX_CALL_DEPTH = 16;
// A routine without any of these cannot change what rules look at, unless it calls one that does.
const MAY_MATTER = /\b(?:create|alter|drop|execute|perform|call|select|update|delete|insert)\b/i;

export interface Surroundings {
  readonly history: History;
  readonly log: Log;
  /** Where a repeated CREATE TABLE goes, in a file that also holds the subscription. */
  readonly impliedSubscriber: Catalog | undefined;
  nextId(): number;
}

/** Runs one session's statements. */
export class Executor {
  constructor(
    readonly session: ReplaySession,
    private readonly surroundings: Surroundings,
  ) {}

  runOutermost(statement: Statement, isUncertain: boolean): void {
    const { session } = this;
    const { openedBy } = session.transaction;
    if (!openedBy && statement.command.kind === 'other') return;
    if (!openedBy) session.restart(undefined);
    const budget = { steps: MAX_STEPS };
    this.#run(statement, {
      outermost: statement,
      variables: NO_VARIABLES,
      catches: [],
      isUncertain,
      depth: 0,
      budget,
    });
  }

  #startExecution(statement: Statement, outermost: Statement, depth: number): Execution {
    const { catalog, transaction } = this.session;
    const { history } = this.surroundings;
    const within = depth > 0 ? 'routine' : transaction.openedBy;
    return {
      statement,
      outermost,
      node: catalog.node,
      history,
      order: this.surroundings.nextId(),
      mark: catalog.journal.mark,
      transaction: transaction.id,
      within,
    };
  }

  #run(statement: Statement, frame: Frame): void {
    const { command } = statement;
    const { session } = this;
    const { catalog, transaction } = session;
    const { log } = this.surroundings;
    // Most statements change no definition, and only the first write of a transaction is worth recording.
    if (
      command.kind === 'other' &&
      (!command.writes || transaction.firstWrite || !(transaction.openedBy ?? frame.depth))
    )
      return;

    const execution = this.#startExecution(statement, frame.outermost, frame.depth);
    const scope = new Scope(catalog, session, execution, log, frame.isUncertain || frame.catches.length > 0);
    const { mark } = catalog.journal;
    if (command.kind !== 'other') log.executions.push(execution);
    try {
      if (this.#perform(scope, command, frame)) transaction.firstWrite ??= execution;
    } catch (error) {
      if (error instanceof PastLimit)
        return void log.notes.push({ kind: 'past-limit', site: scope.site(statement.span), problem: error.message });
      if (!(error instanceof Refused)) throw error;
      // PL/pgSQL checks the syntax of its own statements before any handler is in force.
      const isCatchable = error.of !== 'syntax' || statement.isDynamic;
      if (isCatchable && !isGuardedAgainst(error.condition, frame) && catches(frame.catches, error)) throw error;
      catalog.journal.undoTo(mark);
      this.#refuse(scope, error, frame);
    }
  }

  #refuse(scope: Scope, { of, condition, span, message, more }: Refused, frame: Frame): void {
    const { statement } = scope.execution;
    if (!isGuardedAgainst(condition, frame)) {
      scope.log.notes.push({ kind: 'refusal', of, site: scope.site(span), statement, error: message, ...more });
    }
    const { command } = statement;
    if (command.kind === 'unreadable') forgetAbsenceOf(scope, command.words);
    // Had it parsed, it would have made room for what is added again next.
    if (command.kind === 'unreadable' && command.words.includes('drop')) {
      scope.journal.set(scope.catalog, 'unfollowedRemoval', scope.site(span));
    }
    if (command.kind === 'publication') forgetAbsenceOf(scope, [command.verb, 'publication', command.publication.name]);
    if (command.kind === 'subscription')
      forgetAbsenceOf(scope, [command.verb, 'subscription', command.subscription.name]);
    // The one mistake is where the command runs, so a missing refresh is not held against it too.
    const subscription =
      command.kind === 'subscription' && of === 'transaction'
        ? scope.catalog.subscriptions.get(command.subscription.name)
        : undefined;
    if (subscription) scope.journal.set(subscription, 'refreshed', scope.site(span));
  }

  /** Says whether the command certainly wrote. */
  #perform(scope: Scope, command: Command, frame: Frame): boolean {
    switch (command.kind) {
      case 'other':
        return command.writes;
      case 'past-limit':
        throw new PastLimit(command.problem);
      case 'unreadable':
        return skipUnparsed(scope, command);
      case 'transaction':
        this.session.control(command);
        return false;
      case 'search-path':
        this.session.setPath(command);
        return false;
      case 'replication-role':
        this.session.isReplicaRole = command.isReplica;
        return false;
      case 'include':
      case 'unfollowed':
        markEverythingUnknown(scope);
        return false;
      case 'change-rows':
        changeRows(scope, command, frame.catches.includes('others'));
        return true;
      case 'truncate':
        truncate(scope, command);
        return true;
      case 'do':
        if (command.block)
          this.#interpreter(scope).block(command.block, { ...frame, variables: new Map(), depth: frame.depth + 1 });
        else markUnknownByText(scope, command.text);
        return false;
      case 'run-results':
        for (const value of command.values) {
          this.#interpreter(scope).execute(new Evaluator(scope, frame.variables).value(value), {
            ...frame,
            isUncertain: true,
          });
        }
        return false;
      case 'calls':
        this.#call(scope, command, frame);
        return false;
      default:
        return this.#define(scope, command);
    }
  }

  #define(scope: Scope, command: Command): boolean {
    const { mark } = scope.journal;
    const { impliedSubscriber } = this.surroundings;
    if (!impliedSubscriber) applyDefinition(scope, command);
    else {
      for (const catalog of catalogsFor(command, scope, impliedSubscriber))
        applyDefinition(new Scope(catalog, scope.session, scope.execution, scope.log, scope.isConditional), command);
    }
    return scope.journal.mark > mark && !(command.kind === 'drop' && command.ifExists);
  }

  #call(scope: Scope, { calls, isConditional }: SessionCommand & { kind: 'calls' }, frame: Frame): void {
    const evaluator = new Evaluator(scope, frame.variables);
    for (const call of calls) {
      if (call.kind !== 'call') continue;
      const values = call.args.map((arg) => (call.form === 'named' ? undefined : evaluator.value(arg)));
      const [first, second] = values.map(knownText);
      if (call.name === 'pg_create_logical_replication_slot') createSlot(scope, first, second, call.span);
      if (call.name === 'pg_drop_replication_slot')
        scope.catalog.record({ kind: 'slot-dropped', site: scope.site(call.span), slot: first });
      if (call.name === 'set_config' && first === 'search_path' && second !== undefined) {
        const path = tokenize(second)
          .filter(isName)
          .map(({ value }) => value);
        this.session.setPath({ kind: 'search-path', path, scope: values[2] === true ? 'transaction' : 'session' });
      }
      const routine = scope.catalog.routines.get(call.name);
      if (!routine || (routine.definition.text !== '' && !MAY_MATTER.test(routine.definition.text))) continue;
      this.#runRoutine(scope, routine, values, { ...frame, isUncertain: frame.isUncertain || isConditional });
    }
  }

  #runRoutine(
    scope: Scope,
    { definition: routine, searchPath }: StoredRoutine,
    values: readonly BlockValue[],
    caller: Frame,
  ): void {
    const body = caller.depth < MAX_CALL_DEPTH ? routine.body() : undefined;
    if (!body) return markUnknownByText(scope, routine.text);
    const variables = new Map(routine.parameters.map((name, at) => [name, values[at]]));
    const { transaction } = this.session;
    const { localPath } = transaction;
    if (searchPath) this.session.setPath({ kind: 'search-path', path: [...searchPath], scope: 'transaction' });
    try {
      this.#interpreter(scope).block(body, { ...caller, variables, depth: caller.depth + 1 });
    } finally {
      if (searchPath) transaction.localPath = localPath;
    }
  }

  #interpreter(scope: Scope): Interpreter {
    return new Interpreter(scope, (statement, frame) => this.#run(statement, frame));
  }
}

/** Whether a guard that cannot be followed is taken to keep the statement from running into this error. */
function isGuardedAgainst(condition: string, { isUncertain }: Frame): boolean {
  return isUncertain && GUARDED.includes(condition);
}

/** Code in another language changes the schema only if it names a command that does. */
function markUnknownByText(scope: Scope, text: string): void {
  if (/\b(?:create|alter|drop)\s/i.test(text)) markEverythingUnknown(scope);
}

/** Goes on after a statement that does not parse. */
function skipUnparsed(
  scope: Scope,
  { error, span, words, isReplication, isTemplate, lacksSemicolon }: Unreadable,
): boolean {
  if (isTemplate || scope.catalog.version > NEWEST_VERSION) markUnknown(scope, words);
  else if (isReplication) {
    const fixes: TextFix[] = lacksSemicolon
      ? [{ title: 'Add the semicolon', safety: 'safe', edits: [{ span: { ...span, start: span.end }, text: ';' }] }]
      : [];
    throw new Refused('syntax', 'syntax_error', span, error, { fixes });
  } else forgetAbsenceOf(scope, words);
  return false;
}
