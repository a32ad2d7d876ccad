import { PastLimit } from '../../base/limits';
import type { History } from '../../project/plan';
import type { Command, SessionCommand, Statement } from '../../sql/command';
import type { Query } from '../../sql/expression';
import { isName, tokenize } from '../../sql/lexer';
import { isAboutAccess } from '../../sql/read/access';
import { applyDefinition } from '../commands';
import { changeRows, truncate } from '../commands/change-rows';
import { forgetAbsenceOf } from '../commands/mark-unknown';
import { type Log, Scope } from '../commands/scope';
import type { ReplaySession } from '../commands/session';
import { createSlot } from '../commands/slots';
import type { Catalog } from '../model/catalog';
import { type RefusalKind, Refused } from '../model/notes';
import type { Execution, StoredRoutine } from '../model/objects';
import { execute, type StatementRunner } from '../plpgsql/dynamic-sql';
import type { Frame } from '../plpgsql/frame';
import { catches, Interpreter, MAX_STEPS } from '../plpgsql/interpreter';
import { spelledRows } from '../plpgsql/known-rows';
import { type BlockValue, type BlockVariables, columnNameOf, Evaluator, knownText } from '../plpgsql/values';
import { watchingForGuardedIdentity } from './guarded-identity';
import { catalogsFor } from './implied-subscriber';
import type { PsqlState } from './psql-state';
import { isSkippedRemoval, makeRoomFor, skipRemoval } from './skipped-removals';
import { noteMissingSemicolon, skipCode, skipGap, skipMissingFile, skipUnparsed } from './unparsed';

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
// These refusals hold whatever objects a statement names.
const REFUSED_FOR_ANY_NAME: readonly RefusalKind[] = ['syntax', 'version', 'option', 'transaction'];
// Only a block assigns, and each has variables of its own.
const NO_VARIABLES: BlockVariables = new Map();
const MAX_CALL_DEPTH = 16;
// A routine without any of these cannot change what rules look at, unless it calls one that does.
const MAY_MATTER = /\b(?:create|alter|drop|execute|perform|call|select|update|delete|insert)\b/i;

export interface Surroundings {
  readonly history: History;
  readonly log: Log;
  readonly psql: PsqlState;
  /** Where a repeated CREATE TABLE goes, in a file that also holds the subscription. */
  readonly impliedSubscriber: Catalog | undefined;
  nextId(): number;
}

/** Runs one session's statements. */
export class Executor {
  readonly #runner: StatementRunner = {
    run: (statement, frame) => this.#run(statement, frame),
    rehearse: (statement, frame) => this.#run(statement, frame, true),
  };

  constructor(
    readonly session: ReplaySession,
    private readonly surroundings: Surroundings,
  ) {}

  /** `toolGuard` is the condition under which the migration tool runs the statement. */
  runOutermost(statement: Statement, isUncertain: boolean, toolGuard?: string): void {
    const { session } = this;
    const { openedBy } = session.transaction;
    if (!openedBy && statement.command.kind === 'other' && !isAboutAccess(statement.text)) return;
    const { psql } = this.surroundings;
    const guards = toolGuard === undefined ? psql.guards : [toolGuard, ...psql.guards];
    if (!openedBy) session.restart(undefined);
    const budget = { steps: MAX_STEPS };
    this.#run(statement, {
      outermost: statement,
      body: '',
      variables: NO_VARIABLES,
      catches: [],
      isUncertain: isUncertain || guards.length > 0,
      guards,
      depth: 0,
      budget,
    });
  }

  #startExecution(statement: Statement, { outermost, depth, guards }: Frame): Execution {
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
      guards,
    };
  }

  #run(statement: Statement, frame: Frame, isRehearsal = false): void {
    const { command } = statement;
    const { session } = this;
    const { catalog, transaction } = session;
    const { log } = this.surroundings;
    const changesAccess = isAboutAccess(statement.text);
    // Most statements change no definition, and only the first write of a transaction is worth recording.
    if (
      command.kind === 'other' &&
      !changesAccess &&
      (!command.writes || transaction.firstWrite || !(transaction.openedBy ?? frame.depth))
    )
      return;

    const execution = this.#startExecution(statement, frame);
    const isConditional = frame.isUncertain || frame.guards.length + frame.catches.length > 0;
    const scope = new Scope(catalog, session, execution, log, isConditional);
    const { mark } = catalog.journal;
    if (command.kind !== 'other' && !isRehearsal) log.executions.push(execution);
    if (statement.missingSemicolon) noteMissingSemicolon(scope, statement.missingSemicolon);
    const references = log.references.length;
    try {
      if (changesAccess) {
        const { lookupPath: searchPath } = session;
        catalog.journal.push(catalog.accessStatements, { site: scope.site(statement.span), searchPath });
      }
      if (this.#perform(scope, command, frame) && !isRehearsal) transaction.firstWrite ??= execution;
    } catch (error) {
      if (error instanceof PastLimit)
        return void log.notes.push({ kind: 'past-limit', site: scope.site(statement.span), problem: error.message });
      if (!(error instanceof Refused)) throw error;
      if (isRehearsal && !REFUSED_FOR_ANY_NAME.includes(error.of)) return;
      // PL/pgSQL checks the syntax of its own statements before any handler is in force.
      const isCatchable = error.of !== 'syntax' || statement.isDynamic;
      if (isCatchable && !isGuardedAgainst(error.condition, frame) && catches(frame.catches, error)) throw error;
      catalog.journal.undoTo(mark);
      this.#refuse(scope, error, frame);
    } finally {
      if (isRehearsal) {
        catalog.journal.undoTo(mark);
        log.references.length = references;
      }
    }
  }

  #refuse(scope: Scope, { of, condition, span, message, more }: Refused, frame: Frame): void {
    const { statement } = scope.execution;
    if (!isGuardedAgainst(condition, frame)) {
      scope.log.notes.push({ kind: 'refusal', of, site: scope.site(span), statement, error: message, ...more });
    }
    const { command } = statement;
    if (command.kind === 'unreadable') forgetAbsenceOf(scope, command.sketch);
    // Had it parsed, it would have made room for what is added again next.
    if (command.kind === 'unreadable' && (command.sketch.verb === 'drop' || command.sketch.words.includes('drop'))) {
      scope.journal.set(scope.catalog, 'unfollowedRemoval', scope.site(span));
    }
    if (command.kind === 'publication' || command.kind === 'subscription') {
      const { name } = command.kind === 'publication' ? command.publication : command.subscription;
      forgetAbsenceOf(scope, { verb: command.verb, object: command.kind, targets: [{ schema: undefined, name }] });
    }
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
        skipUnparsed(scope, command, frame);
        return false;
      case 'unclosed-comment': {
        const { nested, hides } = command;
        const site = scope.site(scope.execution.statement.span);
        if (hides !== 'nothing')
          scope.log.notes.push({ kind: 'unclosed-comment', site, nested, hidesReplication: hides === 'replication' });
        return false;
      }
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
        skipMissingFile(scope, command.path);
        return false;
      case 'unfollowed':
        skipGap(scope, command.gap);
        return false;
      case 'change-rows':
        changeRows(scope, command, frame.catches.includes('others'));
        return true;
      case 'truncate':
        truncate(scope, command);
        return true;
      case 'do':
        if (command.block)
          this.#interpreter(scope).block(command.block, {
            ...frame,
            body: command.text,
            variables: new Map(),
            depth: frame.depth + 1,
          });
        else skipCode(scope, command.text);
        return false;
      case 'dynamic':
        execute(scope, command.text, scope.execution.statement.span, { ...frame, body: '' }, this.#runner);
        return false;
      case 'run-results':
        this.#runResults(scope, command.query, frame);
        return false;
      case 'calls':
        this.#call(scope, command, frame);
        if (command.stores) this.#storeResults(scope, command.stores, frame);
        return false;
      default:
        return this.#define(scope, command, frame);
    }
  }

  #define(scope: Scope, command: Command, frame: Frame): boolean {
    const { mark } = scope.journal;
    const { impliedSubscriber, log } = this.surroundings;
    const first = log.references.length;
    if (!impliedSubscriber) define(scope, command, frame);
    else {
      for (const catalog of catalogsFor(command, scope, impliedSubscriber))
        define(new Scope(catalog, scope.session, scope.execution, scope.log, scope.isConditional), command, frame);
    }
    const hasWritten = scope.journal.mark > mark && !(command.kind === 'drop' && command.ifExists);
    for (let at = first, reference; (reference = log.references[at]); at++) {
      const { kind, object } = reference;
      if (kind === 'table' || kind === 'publication') scope.journal.push(scope.catalog.used, object);
    }
    return hasWritten;
  }

  #runResults(scope: Scope, query: Query, frame: Frame): void {
    const { span, text: body } = scope.execution.statement;
    const known = spelledRows(scope, frame.variables, query)?.flatMap((row) => row.map(({ value }) => value));
    const guards = known ? frame.guards : [...frame.guards, body];
    // The values of a UNION are not read.
    const values = known ?? (query.values.length > 0 ? new Evaluator(scope, frame.variables).row(query) : [undefined]);
    for (const value of values)
      execute(scope, value, span, { ...frame, body, guards, isUncertain: true }, this.#runner);
  }

  #storeResults(scope: Scope, { query, prefix }: { query: Query; prefix: string }, frame: Frame): void {
    const values = new Evaluator(scope, frame.variables).row(query);
    for (const [at, { name, value: expr }] of query.values.entries()) {
      const value = query.hasFrom || query.where ? undefined : values[at];
      const text = typeof value === 'boolean' ? String(value) : knownText(value);
      this.surroundings.psql.set(prefix + (name ?? columnNameOf(expr) ?? ''), text, scope.execution.statement.text);
    }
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
      const guards = [...frame.guards, scope.execution.statement.text];
      this.#runRoutine(scope, routine, values, isConditional ? { ...frame, isUncertain: true, guards } : frame);
    }
  }

  #runRoutine(
    scope: Scope,
    { definition: routine, searchPath }: StoredRoutine,
    values: readonly BlockValue[],
    caller: Frame,
  ): void {
    const body = caller.depth < MAX_CALL_DEPTH ? routine.body() : undefined;
    if (!body) return skipCode(scope, routine.text);
    const variables = new Map(routine.parameters.map((name, at) => [name, values[at]]));
    const { transaction } = this.session;
    const { localPath } = transaction;
    if (searchPath) this.session.setPath({ kind: 'search-path', path: [...searchPath], scope: 'transaction' });
    try {
      this.#interpreter(scope).block(body, { ...caller, body: routine.text, variables, depth: caller.depth + 1 });
    } finally {
      if (searchPath) transaction.localPath = localPath;
    }
  }

  #interpreter(scope: Scope): Interpreter {
    return new Interpreter(scope, this.#runner);
  }
}

function define(scope: Scope, command: Command, frame: Frame): void {
  if (isSkippedRemoval(command, frame)) return skipRemoval(scope, command);
  makeRoomFor(scope, command);
  if (command.kind !== 'alter-table' || frame.guards.length === 0) applyDefinition(scope, command);
  else watchingForGuardedIdentity(scope, command.table, frame, () => applyDefinition(scope, command));
}

/** Whether a guard that cannot be followed is taken to keep the statement from running into this error. */
function isGuardedAgainst(condition: string, { isUncertain }: Frame): boolean {
  return isUncertain && GUARDED.includes(condition);
}
