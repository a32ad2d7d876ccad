import { Fragment } from '../../base/fragment';
import type { Block, BlockStep, Statement } from '../../sql/command';
import type { Expr } from '../../sql/expression';
import { isName, tokenize } from '../../sql/lexer';
import { HOLE } from '../../sql/placeholders';
import { split, statementsIn } from '../../sql/split';
import { forgetAbsences, markUnknown } from '../commands/mark-unknown';
import type { Scope } from '../commands/scope';
import { Refused } from '../model/notes';
import { isAboutEnvironment } from './guards';
import { type BlockValue, type BlockVariables, Evaluator, knownInteger } from './values';

/** What surrounds a statement as it runs. */
export interface Frame {
  /** The file's own statement. */
  readonly outermost: Statement;
  readonly variables: BlockVariables;
  /** The conditions that enclosing EXCEPTION clauses catch. */
  readonly catches: readonly string[];
  /** It may not run at all, so whether its objects exist is no ground for a refusal. */
  readonly isUncertain: boolean;
  /** Enclosing DO blocks and calls. */
  readonly depth: number;
  /** How many more steps the outermost statement may take. */
  readonly budget: { steps: number };
}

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

/** `maybe` means that an arm which may have run leaves, so that what follows may not run. */
type Exit = 'routine' | 'loop' | 'iteration' | 'maybe' | undefined;

function endsInError(steps: readonly BlockStep[]): boolean {
  const last = steps.at(-1);
  return last?.kind === 'leave' && last.throws === true && steps.every(({ kind }) => kind !== 'if');
}

function isSyntaxError({ command }: Statement): boolean {
  return command.kind === 'unreadable' && command.isReplication && !command.isTemplate;
}

function stepsWithin(step: BlockStep): BlockStep[] {
  if (step.kind === 'block') return [step.block, ...step.block.handlers].flatMap(({ steps }) => steps);
  if (step.kind === 'if') return [...step.arms.flatMap(({ steps }) => steps), ...step.otherwise];
  return 'steps' in step ? step.steps : [];
}

function removesTable(step: BlockStep): boolean {
  const command = step.kind === 'statement' ? step.statement.command : undefined;
  return command !== undefined && 'object' in command && command.object === 'relation';
}

/** Runs PL/pgSQL as far as the files decide it. Where they do not, every arm that may run does. */
export class Interpreter {
  #isCompiled = false;

  constructor(
    /** The scope of the DO block or call that runs the code. */
    private readonly scope: Scope,
    private readonly run: (statement: Statement, frame: Frame) => void,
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

  /** Runs text that EXECUTE or `\gexec` built. */
  execute(text: BlockValue, frame: Frame): void {
    if (!(text instanceof Fragment)) return markUnknown(this.scope, []);
    for (const statement of statementsIn(split(text, { isDynamic: true }))) {
      const words = tokenize(statement.text)
        .filter(isName)
        .map(({ value }) => value);
      if (words.some((word) => word.includes(HOLE))) markUnknown(this.scope, words);
      else this.run(statement, frame);
    }
  }

  /** The server parses a whole body before it runs any of it, so no guard keeps a syntax error away. */
  #compile(steps: readonly BlockStep[], frame: Frame): void {
    this.#isCompiled = true;
    for (const step of steps) {
      if (step.kind !== 'statement') this.#compile(stepsWithin(step), frame);
      else if (isSyntaxError(step.statement)) this.run(step.statement, frame);
    }
  }

  #steps(steps: readonly BlockStep[], outer: Frame): Exit {
    let frame = outer;
    for (const step of steps) {
      // Past its budget a block is not followed any further, so what the rest does is unknown.
      if (frame.budget.steps-- === 0) markUnknown(this.scope, []);
      const exit = frame.budget.steps < 0 ? 'routine' : this.#startExecution(step, frame);
      if (exit === 'maybe') frame = { ...frame, isUncertain: true };
      else if (exit) return exit;
    }
    return frame === outer ? undefined : 'maybe';
  }

  #startExecution(step: BlockStep, frame: Frame): Exit {
    const evaluator = new Evaluator(this.scope, frame.variables);
    switch (step.kind) {
      case 'statement':
        this.run(step.statement, frame);
        return undefined;
      case 'execute':
        this.execute(evaluator.value(step.text), frame);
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
        return this.#loop(step.variable, evaluator.list(step.over), step.steps, frame);
      case 'count': {
        const [from, to] = [knownInteger(evaluator.value(step.from)), knownInteger(evaluator.value(step.to))];
        const place = step.from?.span;
        const isKnown = place && from !== undefined && to !== undefined && to - from < MAX_STEPS;
        const values = isKnown
          ? Array.from({ length: to - from + 1 }, (_, at) => Fragment.of(place, String(from + at)))
          : undefined;
        return this.#loop(step.variable, values, step.steps, frame);
      }
    }
  }

  #branch(arms: readonly { condition: Expr | true | undefined; steps: readonly BlockStep[] }[], frame: Frame): Exit {
    let isDecided = true;
    let mayLeave = false;
    for (const { condition, steps } of arms) {
      const holds = condition === true || new Evaluator(this.scope, frame.variables).value(condition);
      // Had that arm run, the migration would have ended there.
      if (holds === false || (holds !== true && endsInError(steps))) continue;
      if (holds === true && isDecided) return this.#steps(steps, frame);
      // Production is taken to pass a guard on the environment.
      const isPassed = isDecided && condition !== true && condition !== undefined && isAboutEnvironment(condition);
      mayLeave =
        this.#perhaps(steps, { ...frame, isUncertain: frame.isUncertain || !isPassed }) !== undefined || mayLeave;
      isDecided = false;
      if (holds === true) break;
    }
    return mayLeave ? 'maybe' : undefined;
  }

  #loop(
    variable: string | undefined,
    values: readonly BlockValue[] | undefined,
    steps: readonly BlockStep[],
    frame: Frame,
  ): Exit {
    for (const value of values ?? [undefined]) {
      if (variable !== undefined) frame.variables.set(variable, value);
      if (!values) {
        // A variable that the loop changes has no one value in it.
        for (const step of steps) if (step.kind === 'assign') frame.variables.delete(step.variable);
        return this.#perhaps(steps, { ...frame, isUncertain: true }) === 'routine' ? 'maybe' : undefined;
      }
      const exit = this.#steps(steps, frame);
      if (exit === 'routine') return exit;
      if (exit === 'loop') break;
    }
    return undefined;
  }

  /** Runs steps that may not run, after which the variables that they set, and the names that they free, are unknown. */
  #perhaps(steps: readonly BlockStep[], frame: Frame): Exit {
    const variables = new Map(frame.variables);
    const exit = this.#steps(steps, { ...frame, variables });
    if (frame.isUncertain && steps.some(removesTable)) forgetAbsences(this.scope);
    for (const [name, value] of variables) if (frame.variables.get(name) !== value) frame.variables.delete(name);
    return exit;
  }
}
