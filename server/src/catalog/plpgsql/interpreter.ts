import { Fragment } from '../../base/fragment';
import { textOf } from '../../base/source';
import type { Block, BlockStep, Statement } from '../../sql/command';
import { type Expr, nodesOf } from '../../sql/expression';
import { hasHole } from '../../sql/placeholders';
import { withCalledRoutines } from '../commands/definitions';
import { ANY_EFFECT } from '../commands/effects';
import { markUnknown } from '../commands/mark-unknown';
import type { Scope } from '../commands/scope';
import { Refused } from '../model/notes';
import { execute, type StatementRunner } from './dynamic-sql';
import type { Frame } from './frame';
import { isAboutEnvironment } from './guards';
import { asRecord, numbersBetween, type Row, rowsOfKnownTables, spelledRows, unnestedBy } from './known-rows';
import { type BlockValue, Evaluator, knownText } from './values';

export function catches(conditions: readonly string[], { condition }: Refused): boolean {
  // The name of a class catches all its conditions.
  const inClass = [...SQLSTATES].some(([code, name]) => name === condition && code.startsWith('42'));
  const names = ['others', condition, ...(inClass ? ['syntax_error_or_access_rule_violation', '42000'] : [])];
  return conditions.some((caught) => names.includes(SQLSTATES.get(caught) ?? caught));
}

const SQLSTATES = new Map([
  ['42710', 'duplicate_object'],
  ['42704', 'undefined_object'],
  ['42P01', 'undefined_table'],
  ['3F000', 'invalid_schema_name'],
  ['42601', 'syntax_error'],
  ['22023', 'invalid_parameter_value'],
  ['42703', 'undefined_column'],
  ['55000', 'object_not_in_prerequisite_state'],
  ['25001', 'active_sql_transaction'],
]);

export const MAX_STEPS = 20_000;

const TOO_LONG = {
  what: `Replint stops following this block after ${MAX_STEPS} steps`,
  remedy: 'Move the statements that change the schema out of its loops.',
};

/** With `unless`, an arm that may have run leaves, so what follows stands behind those conditions. */
type Exit = 'routine' | 'loop' | 'iteration' | { unless: readonly string[] } | undefined;

function endsInError(steps: readonly BlockStep[]): boolean {
  const last = steps.at(-1);
  return last?.kind === 'leave' && last.throws === true && steps.every(({ kind }) => kind !== 'if');
}

const behind = (frame: Frame, ...guards: string[]): Frame => ({
  ...frame,
  isUncertain: true,
  guards: [...frame.guards, ...guards],
});

function isSyntaxError({ command }: Statement): boolean {
  return command.kind === 'unreadable' && command.isReplication && !command.isTemplate;
}

function stepsWithin(step: BlockStep): BlockStep[] {
  if (step.kind === 'block') return [step.block, ...step.block.handlers].flatMap(({ steps }) => steps);
  if (step.kind === 'if') return [...step.arms.flatMap(({ steps }) => steps), ...step.otherwise];
  return 'steps' in step ? step.steps : [];
}

const asRow = (value: BlockValue): Row => [{ name: undefined, value }];

/** Whether a loop adds its tables to a publication, and asks nothing about them but whether they are in it already. */
function publishesEach(body: readonly BlockStep[]): boolean {
  const within = (steps: readonly BlockStep[]): BlockStep[] =>
    steps.flatMap((step) => [step, ...within(stepsWithin(step))]);
  const asksMembership = ({ condition }: { condition: Expr | undefined }): boolean => {
    const test = condition?.kind === 'not' ? condition.operand : condition;
    return test?.kind === 'subquery' && test.from.some((view) => view.startsWith('pg_publication'));
  };
  const steps = within(body);
  return (
    steps.some((step) => step.kind === 'execute' && /\bpublication\b[^;]*\badd\s+table\b/i.test(textOf(step.span))) &&
    steps.every((step) => (step.kind === 'if' ? step.arms.every(asksMembership) : step.kind !== 'loop'))
  );
}

/** Runs PL/pgSQL as far as the files decide it. Where they do not, every arm that may run does. */
export class Interpreter {
  #isCompiled = false;

  constructor(
    /** The scope of the DO block or call that runs the code. */
    private readonly scope: Scope,
    private readonly runner: StatementRunner,
  ) {}

  block({ steps, handlers }: Block, frame: Frame): Exit {
    if (!this.#isCompiled) this.#compile([{ kind: 'block', block: { steps, handlers } }], frame);
    const { session } = this.scope;
    const start = session.save();
    // A handler that ends in RAISE only rewords the error.
    const catching = handlers.filter((handler) => !endsInError(handler.steps));
    try {
      return this.#steps(steps, {
        ...frame,
        catches: [...frame.catches, ...catching.flatMap(({ conditions }) => conditions)],
      });
    } catch (error) {
      const handler = error instanceof Refused && catching.find(({ conditions }) => catches(conditions, error));
      if (!handler) throw error;
      session.rollBackTo(start);
      return this.#steps(handler.steps, frame);
    }
  }

  /** The server parses a whole body before it runs any of it, so no guard keeps a syntax error away. */
  #compile(steps: readonly BlockStep[], frame: Frame): void {
    this.#isCompiled = true;
    for (const step of steps) {
      if (step.kind !== 'statement') this.#compile(stepsWithin(step), frame);
      else if (isSyntaxError(step.statement)) this.runner.run(step.statement, frame);
    }
  }

  #steps(steps: readonly BlockStep[], outer: Frame): Exit {
    let frame = outer;
    for (const step of steps) {
      // Past its budget a block is not followed any further, so what the rest does is unknown.
      if (frame.budget.steps-- === 0) this.#giveUp(frame);
      const exit = frame.budget.steps < 0 ? 'routine' : this.#startExecution(step, frame);
      if (typeof exit === 'object') frame = behind(frame, ...exit.unless);
      else if (exit) return exit;
    }
    return frame === outer ? undefined : { unless: frame.guards.slice(outer.guards.length) };
  }

  #giveUp({ outermost }: Frame): void {
    const code = withCalledRoutines(this.scope.catalog, outermost.text);
    if (/\b(?:create|alter|drop)\s/i.test(code)) markUnknown(this.scope, TOO_LONG, ANY_EFFECT);
  }

  #startExecution(step: BlockStep, frame: Frame): Exit {
    const evaluator = new Evaluator(this.scope, frame.variables);
    switch (step.kind) {
      case 'statement':
        this.runner.run(step.statement, frame);
        return undefined;
      case 'execute':
        execute(this.scope, evaluator.value(step.text), step.span, frame, this.runner);
        return undefined;
      case 'assign':
        frame.variables.set(step.variable, evaluator.value(step.value));
        return undefined;
      case 'block':
        return this.block(step.block, frame);
      case 'leave':
        return step.what;
      case 'if':
        return this.#branch([...step.arms, { condition: true, steps: step.otherwise }], frame);
      case 'loop':
        return this.#loopOver(step, evaluator, frame);
      case 'count': {
        const numbers = numbersBetween(evaluator, step.from, step.to);
        if (numbers) return this.#loop([step.variable], numbers.map(asRow), step.steps, frame);
        frame.variables.set(step.variable, undefined);
        return this.#anyRounds(step.steps, behind(frame, ''));
      }
    }
  }

  #branch(arms: readonly { condition: Expr | true | undefined; steps: readonly BlockStep[] }[], frame: Frame): Exit {
    /** The text of the conditions so far that the files do not decide. */
    let guard: string | undefined;
    let mayLeave = false;
    for (const { condition, steps } of arms) {
      const holds = condition === true || new Evaluator(this.scope, frame.variables).value(condition);
      // Had that arm run, the migration would have ended there.
      if (holds === false || (holds !== true && endsInError(steps))) continue;
      if (holds === true && guard === undefined) return this.#steps(steps, frame);
      // Production is taken to pass a guard on the environment.
      const isPassed = guard === undefined && typeof condition === 'object' && isAboutEnvironment(condition);
      guard = `${guard ?? ''} ${condition === true ? '' : textOfGuard(condition, frame)}`;
      const inner = { ...behind(frame, guard), isUncertain: frame.isUncertain || !isPassed };
      mayLeave = this.#perhaps(steps, inner) !== undefined || mayLeave;
      if (holds === true) break;
    }
    return mayLeave ? { unless: [guard ?? ''] } : undefined;
  }

  #loopOver(loop: BlockStep & { kind: 'loop' }, evaluator: Evaluator, frame: Frame): Exit {
    const { variables, head, steps } = loop;
    const query = loop.over?.kind === 'subquery' ? loop.over : undefined;
    const rows = query ? spelledRows(this.scope, frame.variables, query) : evaluator.list(loop.over)?.map(asRow);
    if (rows) return this.#loop(variables, rows, steps, frame);
    const over = (query && unnestedBy(query)) ?? loop.over;
    const known = query && publishesEach(steps) ? rowsOfKnownTables(this.scope, frame.variables, query) : [];
    let values: BlockValue[];
    if (over?.kind === 'subquery') values = variables.length > 1 ? evaluator.row(over) : [evaluator.record(over)];
    else values = [evaluator.value(over)].filter((value) => value instanceof Fragment && hasHole(value.text));
    for (const [at, name] of variables.entries()) frame.variables.set(name, values[at]);
    const guarded = behind(frame, over?.kind === 'column' ? frame.body : `${head} ${over ? textOf(over.span) : ''}`);
    // One round stands for the tables that the files do not show.
    return this.#anyRounds(steps, guarded) ?? this.#loop(variables, known, steps, guarded);
  }

  #loop(variables: readonly string[], rows: readonly Row[], steps: readonly BlockStep[], frame: Frame): Exit {
    for (const row of rows) {
      for (const [at, name] of variables.entries())
        frame.variables.set(name, variables.length > 1 ? row[at]?.value : asRecord(row));
      const exit = this.#steps(steps, frame);
      if (exit === 'routine') return exit;
      if (exit === 'loop') break;
    }
    return undefined;
  }

  /** Runs the body of a loop once, for however many rounds it has. */
  #anyRounds(steps: readonly BlockStep[], frame: Frame): Exit {
    // A variable that the loop changes has no one value in it.
    for (const step of steps) if (step.kind === 'assign') frame.variables.set(step.variable, undefined);
    return this.#perhaps(steps, frame) === 'routine' ? { unless: frame.guards.slice(-1) } : undefined;
  }

  /** Runs steps that may not run, after which the variables that they set are unknown. */
  #perhaps(steps: readonly BlockStep[], frame: Frame): Exit {
    const variables = new Map(frame.variables);
    const exit = this.#steps(steps, { ...frame, variables });
    for (const [name, value] of variables)
      if (frame.variables.get(name) !== value) frame.variables.set(name, undefined);
    return exit;
  }
}

/** A condition with the values of the variables in sight. One that reads an unknown variable rests on the whole body. */
function textOfGuard(condition: Expr | undefined, { body, variables }: Frame): string {
  const isOpaque = (node: Expr): boolean => node.kind === 'column' && knownText(variables.get(node.name)) === undefined;
  const text = !condition || nodesOf(condition).some(isOpaque) ? body : textOf(condition.span);
  return [text, ...[...variables.values()].flatMap((value) => knownText(value) ?? [])].join(' ');
}
