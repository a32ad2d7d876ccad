import type { Branch } from '../../sql/psql';

interface OpenBranch {
  /** Whether the present arm runs. */
  runs: boolean | undefined;
  /** Whether an earlier arm, or the present one, has run. */
  isTaken: boolean | undefined;
  /** The text that the undecided conditions so far rest on. */
  guard: string;
}

/** What psql keeps from line to line: its variables, and the arms of `\if` that it is in. */
export class PsqlState {
  /** A value is null once unset, and undefined where it is set to something unknown. */
  readonly #variables = new Map<string, { value: string | null | undefined; source: string }>();
  readonly #open: OpenBranch[] = [];
  /** Whether the statements here are known not to run. */
  isSkipping = false;
  /** The conditions around the statements here that the files do not decide. */
  guards: readonly string[] = [];

  /** `source` is the text that gives the value. */
  set(name: string, value: string | null | undefined, source: string): void {
    const isSure = this.guards.length === 0 || this.#variables.get(name)?.value === value;
    if (isSure) this.#variables.set(name, { value, source });
    else if (value === null || !this.#variables.has(name)) this.#variables.delete(name);
    else this.#variables.set(name, { value: undefined, source });
  }

  follow({ word, condition }: Branch): void {
    if (word === 'if') this.#open.push({ runs: false, isTaken: false, guard: '' });
    const branch = this.#open.at(-1);
    if (!branch) return;
    if (word === 'endif') this.#open.pop();
    else {
      const [holds, guard] = word === 'else' ? [true, ''] : this.#decide(condition);
      const { isTaken } = branch;
      branch.runs = isTaken === true || holds === false ? false : isTaken === false ? holds : undefined;
      branch.isTaken = isTaken === true || holds === true ? true : holds === false ? isTaken : undefined;
      branch.guard += guard;
    }
    this.#update();
  }

  /** Runs an included file, whose branches end with it. */
  within(run: () => void): void {
    const { length } = this.#open;
    run();
    this.#open.splice(length);
    this.#update();
  }

  #update(): void {
    this.isSkipping = this.#open.some(({ runs }) => runs === false);
    this.guards = this.#open.filter(({ runs }) => runs === undefined).map(({ guard }) => guard);
  }

  #decide(condition: string | undefined): [holds: boolean | undefined, guard: string] {
    if (condition === undefined) return [undefined, ''];
    const [, tested, read] = /^:(?:\{\?(\w+)\}|['"]?(\w+)['"]?)$/.exec(condition) ?? [];
    const variable = this.#variables.get(tested ?? read ?? '');
    if (tested !== undefined) return [variable && variable.value !== null, ''];
    const text = read === undefined ? condition : variable?.value;
    const holds = text === undefined ? undefined : asBoolean(text ?? 'off');
    return [holds, holds === undefined ? (variable?.source ?? '') : ''];
  }
}

/** As psql reads a Boolean: any prefix that is not ambiguous will do. */
function asBoolean(text: string): boolean | undefined {
  if (/^(?:t|tr|tru|true|y|ye|yes|on|1)$/i.test(text)) return true;
  return /^(?:f|fa|fal|fals|false|no?|off?|0)$/i.test(text) ? false : undefined;
}
