import { Fragment } from '../../base/fragment';
import { LIMITS, tooDeep } from '../../base/limits';
import type { Block, BlockStep, Statement } from '../command';
import type { Expr } from '../expression';
import { isName, isSymbol } from '../lexer';
import type { Tokens } from './tokens';

/** How a body's SQL is read. Passed in, since that SQL can hold further bodies. */
export interface Parsers {
  statement(fragment: Fragment): Statement;
  expression(fragment: Fragment): Expr | undefined;
}

/** Reads PL/pgSQL's control flow. libpg-query can too, but gives lines where exact ranges are needed. */
export function readBlock(tokens: Tokens, parsers: Parsers): Block {
  return new BlockReader(tokens, parsers).block();
}

export function readSqlBody(tokens: Tokens, parsers: Parsers): Block {
  return { steps: new BlockReader(tokens, parsers).steps(), handlers: [] };
}

const ENDS_STEPS = ['end', 'else', 'elsif', 'elseif', 'when', 'exception'];
const NO_SQL = ['null', 'get', 'open', 'fetch', 'move', 'close', 'assert', 'rollback'];
const QUIET_LEVELS = ['debug', 'log', 'info', 'notice', 'warning'];

class BlockReader {
  #at = 0;
  #depth = 0;

  constructor(
    private readonly tokens: Tokens,
    private readonly parsers: Parsers,
  ) {}

  block(): Block {
    const steps: BlockStep[] = [];
    this.#skipLabel();
    while (this.#hasMore() && !this.#take('begin')) if (!this.#take('declare')) steps.push(this.#declaration());
    steps.push(...this.steps());
    const handlers: Block['handlers'] = [];
    if (this.#take('exception')) {
      while (this.#take('when')) {
        const [first, last] = this.#upTo('then');
        const conditions = this.tokens.list.slice(first, last + 1).map(({ value }) => value);
        handlers.push({ conditions, steps: this.steps() });
      }
    }
    this.#rest();
    return { steps, handlers };
  }

  steps(): BlockStep[] {
    if (++this.#depth > LIMITS.nesting) throw tooDeep();
    const steps: BlockStep[] = [];
    while (this.#hasMore() && !this.tokens.isWord(this.#at, ...ENDS_STEPS)) steps.push(...this.#startExecution());
    this.#depth--;
    return steps;
  }

  #startExecution(): BlockStep[] {
    const { tokens } = this;
    this.#skipLabel();
    if (tokens.isWord(this.#at, 'declare', 'begin')) return [{ kind: 'block', block: this.block() }];
    if (tokens.isWord(this.#at, 'if', 'case')) return [this.#branches()];
    if (tokens.isWord(this.#at, 'loop', 'while', 'for', 'foreach')) return [this.#loop()];

    const [first, last] = this.#rest();
    if (last < first || tokens.isWord(first, ...NO_SQL)) return [];
    const afterName = tokens.closing(tokens.endOfName(first) + 1);
    const sign = tokens.isSymbol(afterName, ']') ? afterName + 1 : afterName;
    if (isName(tokens.list[first]) && (tokens.isSymbol(sign, ':=') || tokens.isSymbol(sign, '='))) {
      const value = sign === first + 1 ? this.#expression(sign + 1, last) : undefined;
      return [{ kind: 'assign', variable: tokens.name(first).name, value }];
    }
    if (tokens.isWord(first, 'raise'))
      return tokens.isWord(first + 1, ...QUIET_LEVELS) ? [] : [{ kind: 'leave', what: 'routine', throws: true }];
    if (tokens.isWord(first, 'return'))
      return tokens.isWord(first + 1, 'next', 'query') ? [] : [{ kind: 'leave', what: 'routine' }];
    if (tokens.isWord(first, 'exit', 'continue')) {
      const leave: BlockStep = { kind: 'leave', what: tokens.isWord(first, 'exit') ? 'loop' : 'iteration' };
      const when = this.#findWord(first, last, 'when');
      return [
        when > last
          ? leave
          : { kind: 'if', arms: [{ condition: this.#expression(when + 1, last), steps: [leave] }], otherwise: [] },
      ];
    }
    return this.#sql(first, last);
  }

  #sql(first: number, last: number): BlockStep[] {
    const { tokens } = this;
    const into = tokens.isWord(first, 'select', 'execute', 'with') ? this.#findWord(first, last, 'into') : last + 1;
    const target = tokens.skipWords(into + 1, 'strict');
    const hasTarget = into <= last && !tokens.isWord(into - 1, 'insert', 'merge');
    const assign = (value: Expr | undefined): BlockStep[] =>
      hasTarget ? [{ kind: 'assign', variable: tokens.name(target).name, value }] : [];
    if (tokens.isWord(first, 'execute')) {
      const end = this.#findWord(first, last, 'into', 'using') - 1;
      return [
        { kind: 'execute', text: this.#expression(first + 1, end), span: tokens.span(first, last) },
        ...assign(undefined),
      ];
    }
    if (hasTarget)
      return assign(
        target === last && tokens.isWord(first, 'select') ? this.#expression(first + 1, into - 1) : undefined,
      );
    const text = tokens.slice(first, Math.min(last + 1, tokens.list.length - 1));
    const asSelect = (): Fragment =>
      new Fragment([{ text: 'SELECT ', place: tokens.span(first) }, text.piece('perform'.length, text.text.length)]);
    return [
      { kind: 'statement', statement: this.parsers.statement(tokens.isWord(first, 'perform') ? asSelect() : text) },
    ];
  }

  #declaration(): BlockStep {
    const [first, last] = this.#rest();
    const sign = this.tokens.find(
      first,
      (token, at) => at > last || isSymbol(token, ':=') || isSymbol(token, '=') || this.tokens.isWord(at, 'default'),
    );
    return { kind: 'assign', variable: this.tokens.name(first).name, value: this.#expression(sign + 1, last) };
  }

  #branches(): BlockStep {
    const isCase = this.tokens.isWord(this.#at++, 'case');
    // `CASE x WHEN 1` compares, so its arms are no conditions.
    const hasSubject = isCase && !this.tokens.isWord(this.#at, 'when');
    if (isCase) this.#upTo('when');
    const arms: { condition: Expr | undefined; steps: BlockStep[] }[] = [];
    do {
      const [first, last] = this.#upTo('then');
      arms.push({ condition: hasSubject ? undefined : this.#expression(first, last), steps: this.steps() });
    } while (isCase ? this.#take('when') : this.#take('elsif', 'elseif'));
    const otherwise = this.#take('else') ? this.steps() : [];
    this.#rest();
    return { kind: 'if', arms, otherwise };
  }

  #loop(): BlockStep {
    const { tokens } = this;
    const [first, last] = this.#upTo('loop');
    const steps = this.steps();
    this.#rest();
    if (!tokens.isWord(first, 'for', 'foreach')) return { kind: 'loop', variable: undefined, over: undefined, steps };
    const variable = tokens.name(first + 1).name;
    const source = this.#findWord(first, last, 'in') + 1;
    if (tokens.isWord(first, 'foreach'))
      return { kind: 'loop', variable, over: this.#expression(source + 1, last), steps };
    const dots = tokens.find(source, (token, at) => at > last || isSymbol(token, '..'));
    if (dots <= last)
      return {
        kind: 'count',
        variable,
        from: this.#expression(source, dots - 1),
        to: this.#expression(dots + 1, last),
        steps,
      };
    // `SELECT unnest(ARRAY[...])` and `SELECT t FROM unnest(...) AS t`, with nothing to filter the rows.
    const unnest = this.#findWord(source, last, 'unnest');
    const isPlain = unnest <= last && last - tokens.closing(unnest + 1) <= 2;
    return {
      kind: 'loop',
      variable,
      over: isPlain ? this.#expression(unnest + 2, tokens.closing(unnest + 1) - 1) : undefined,
      steps,
    };
  }

  #expression(first: number, last: number): Expr | undefined {
    return first <= last ? this.parsers.expression(this.tokens.slice(first, last)) : undefined;
  }

  #findWord(first: number, last: number, ...words: string[]): number {
    return Math.min(
      last + 1,
      this.tokens.find(first, (_, at) => at > last || this.tokens.isWord(at, ...words)),
    );
  }

  /** The tokens before a word, which is then passed. */
  #upTo(word: string): [first: number, last: number] {
    return this.#passTo(this.tokens.findWord(this.#at, word));
  }

  /** The tokens before the next semicolon, which is then passed. */
  #rest(): [first: number, last: number] {
    return this.#passTo(this.tokens.find(this.#at, (token) => isSymbol(token, ';')));
  }

  #passTo(stop: number): [first: number, last: number] {
    const first = this.#at;
    this.#at = stop + 1;
    return [first, stop - 1];
  }

  #take(...words: string[]): boolean {
    const isThere = this.tokens.isWord(this.#at, ...words);
    if (isThere) this.#at++;
    return isThere;
  }

  #skipLabel(): void {
    if (this.tokens.isSymbol(this.#at, '<<')) this.#at += 3;
  }

  #hasMore(): boolean {
    return this.#at < this.tokens.list.length;
  }
}
