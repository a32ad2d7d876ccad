import type { Span } from '../../../../base/source';
import type { CodeOf } from '../syntax';
import { eitherOf } from './operators';
import { type Deferred, type Fields, settled, type Value } from './values';

/** Thrown by `return`, `break`, `continue` and `raise`. */
export class Leave extends Error {
  constructor(
    readonly what: CodeOf<'leave'>['what'],
    readonly value: Value,
  ) {
    super(what);
  }
}

/** Where the evaluator says that what follows may not run. */
export interface Branches {
  open(span: Span): void;
  close(span: Span): void;
}

interface Write {
  readonly holder: Fields;
  readonly name: string;
  readonly existed: boolean;
  readonly before: Value | Deferred;
}

interface Outcome {
  readonly value: Value;
  readonly leave: Leave | undefined;
  readonly written: readonly (Write & { after: Value | Deferred })[];
}

/** Follows conditions that cannot be decided: both arms run, and what they disagree on becomes unknown. */
export class Flow {
  /** How many undecided conditions the running code is under. */
  undecided = 0;
  #writes: Write[] | undefined;
  /** Exits that may have been taken. All that follows one, up to its function's or loop's end, may not run. */
  readonly #possibleExits: { leave: Leave; span: Span }[] = [];

  constructor(private readonly branches: Branches) {}

  write(holder: Fields, name: string, value: Value | Deferred): void {
    this.#writes?.push({ holder, name, existed: holder.entries.has(name), before: holder.entries.get(name) });
    holder.entries.set(name, value);
  }

  either(span: Span, first: () => Value, second: () => Value): Value {
    const outcomes = [this.#arm(span, first), this.#arm(span, second)];
    // A migration that raises did not build the database.
    const possible = outcomes.filter(({ leave }) => leave?.what !== 'migration');
    const staying = possible.filter(({ leave }) => !leave);
    this.#merge(staying);
    const [one, other = one] = staying.length > 0 ? staying : possible;
    if (!one || !other) return undefined;
    if (one.leave) throw new Leave(one.leave.what, eitherOf(one.leave.value, other.leave?.value));
    for (const { leave } of possible) {
      if (!leave) continue;
      this.#possibleExits.push({ leave, span });
      this.branches.open(span);
    }
    return eitherOf(one.value, other.value);
  }

  /** Runs a function's body, a loop, or one round of a loop. */
  bounded(what: Leave['what'], body: () => Value): Value {
    const start = this.#possibleExits.length;
    let value: Value;
    try {
      value = body();
    } catch (error) {
      if (!(error instanceof Leave) || !ends(error, what)) throw error;
      value = error.value;
    }
    for (const exit of this.#possibleExits.splice(start)) {
      if (!ends(exit.leave, what)) this.#possibleExits.push(exit);
      else {
        this.branches.close(exit.span);
        value = eitherOf(value, exit.leave.value);
      }
    }
    return value;
  }

  #arm(span: Span, body: () => Value): Outcome {
    const outer = this.#writes;
    const writes: Write[] = (this.#writes = []);
    let value: Value;
    let leave: Leave | undefined;
    this.branches.open(span);
    this.undecided++;
    try {
      value = body();
    } catch (error) {
      if (!(error instanceof Leave)) throw error;
      leave = error;
    } finally {
      this.#writes = outer;
      this.undecided--;
      this.branches.close(span);
    }
    const written = firstOfEach(writes).map((write) => ({ ...write, after: write.holder.entries.get(write.name) }));
    for (const { holder, name, existed, before } of writes.toReversed()) {
      if (existed) holder.entries.set(name, before);
      else holder.entries.delete(name);
    }
    return { value, leave, written };
  }

  #merge(outcomes: readonly Outcome[]): void {
    const merged = firstOfEach(outcomes.flatMap(({ written }) => written)).map(({ holder, name }) => {
      const values = outcomes.flatMap(({ written }) => {
        const write = written.find((each) => each.holder === holder && each.name === name);
        return write ? [write.after] : holder.entries.has(name) ? [holder.entries.get(name)] : [];
      });
      return {
        holder,
        name,
        value: values.length === 1 ? values[0] : eitherOf(settled(values[0]), settled(values[1])),
      };
    });
    for (const { holder, name, value } of merged) this.write(holder, name, value);
  }
}

/** One write for each variable. Nested branches would otherwise double the list at every level. */
function firstOfEach(writes: readonly Write[]): Write[] {
  const seen = new Map<Fields, Set<string>>();
  return writes.filter(({ holder, name }) => {
    const names = seen.get(holder) ?? new Set();
    return !names.has(name) && seen.set(holder, names.add(name));
  });
}

/** In Ruby, `break` and `next` leave a block, which is a function here. */
function ends({ what }: Leave, boundary: Leave['what']): boolean {
  return what === boundary || (boundary === 'function' && what !== 'migration');
}
