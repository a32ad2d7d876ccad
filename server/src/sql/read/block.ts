import { Fragment } from '../../base/fragment';
import { LIMITS, tooDeep } from '../../base/limits';
import type { Span } from '../../base/source';
import type { Block, BlockStep, Statement } from '../command';
import type { Expr, Query } from '../expression';
import { isReplicationHead } from '../heads';
import { isName, isSymbol } from '../lexer';
import type { Tokens } from './tokens';

/** How a body's SQL is read. Passed in, since that SQL can hold further bodies. */
export interface Parsers {
  statement(fragment: Fragment, missingSemicolon?: Span): Statement;
  query(fragment: Fragment): Query | undefined;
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
const NO_SQL = ['null', 'get', 'open', 'move', 'close', 'assert', 'rollback'];
const QUIET_LEVELS = ['debug', 'log', 'info', 'notice', 'warning'];

const unknownValue = (variable: string): BlockStep => ({ kind: 'assign', variable, value: undefined });

class BlockReader {
  #at = 0;
  #depth = 0;
  /** The first token of a statement before which a semicolon is missing. */
  #unseparated = -1;
  /** The first and last token of each cursor's query. */
  readonly #cursors = new Map<string, [first: number, last: number]>();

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

    const isUnseparated = this.#unseparated === this.#at;
    const [first, last] = this.#rest();
    if (tokens.isWord(first, 'fetch')) return this.#targets(this.#findWord(first, last, 'into') + 1).map(unknownValue);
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
    return this.#sql(first, last, isUnseparated);
  }

  #sql(first: number, last: number, isUnseparated: boolean): BlockStep[] {
    const { tokens } = this;
    const into = tokens.isWord(first, 'select', 'execute', 'with') ? this.#findWord(first, last, 'into') : last + 1;
    const target = tokens.skipWords(into + 1, 'strict');
    const targets = into <= last && !tokens.isWord(into - 1, 'insert', 'merge') ? this.#targets(target) : [];
    if (tokens.isWord(first, 'execute')) {
      const end = this.#findWord(first, last, 'into', 'using') - 1;
      const text = this.#expression(first + 1, end);
      return [{ kind: 'execute', text, span: tokens.span(first, last) }, ...targets.map(unknownValue)];
    }
    const text = tokens.slice(first, tokens.isSymbol(last + 1, ';') ? last + 1 : last);
    if (targets.length > 0) {
      const start = tokens.list[first]?.start ?? 0;
      const [from, to] = [tokens.list[into]?.start ?? 0, tokens.list[target + 2 * targets.length - 2]?.end ?? 0];
      const select = new Fragment([text.piece(0, from - start), text.piece(to - start, text.text.length)]);
      return this.#assignments(targets, select);
    }
    const asSelect = (): Fragment =>
      new Fragment([{ text: 'SELECT ', place: tokens.span(first) }, text.piece('perform'.length, text.text.length)]);
    const missingSemicolon = isUnseparated ? tokens.span(first - 1) : undefined;
    const statement = this.parsers.statement(tokens.isWord(first, 'perform') ? asSelect() : text, missingSemicolon);
    return [{ kind: 'statement', statement }];
  }

  /** The variables of a comma-separated list. */
  #targets(first: number): string[] {
    const names: string[] = [];
    for (let at = first; isName(this.tokens.list[at]); at += 2) {
      names.push(this.tokens.name(at).name);
      if (!this.tokens.isSymbol(at + 1, ',')) break;
    }
    return names;
  }

  #assignments(targets: readonly string[], select: Fragment): BlockStep[] {
    const query = this.parsers.query(select);
    if (query?.values.length !== targets.length) return targets.map(unknownValue);
    return targets.map((variable, at) => {
      const values = query.values.slice(at, at + 1);
      const subquery: Expr = { kind: 'subquery', isExists: false, span: select.whole, ...query, values };
      return { kind: 'assign', variable, value: query.hasFrom || query.where ? subquery : values[0]?.value };
    });
  }

  #declaration(): BlockStep {
    const [first, last] = this.#rest();
    if (this.#findWord(first, last, 'cursor') <= last)
      this.#cursors.set(this.tokens.name(first).name, [this.#findWord(first, last, 'for', 'is') + 1, last]);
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
    const head = first <= last ? tokens.slice(first, last).text : '';
    const variables = tokens.isWord(first, 'for', 'foreach') ? this.#targets(first + 1) : [];
    const loop = (over: Expr | undefined): BlockStep => ({ kind: 'loop', variables, over, head, steps });
    const [variable] = variables;
    if (variable === undefined) return loop(undefined);
    const source = this.#findWord(first, last, 'in') + 1;
    if (tokens.isWord(first, 'foreach')) return loop(this.#expression(source + 1, last));
    const dots = tokens.find(source, (token, at) => at > last || isSymbol(token, '..'));
    if (dots <= last) {
      const [from, to] = [this.#expression(source, dots - 1), this.#expression(dots + 1, last)];
      return { kind: 'count', variable, from, to, steps };
    }
    const select = tokens.slice(...(this.#cursors.get(tokens.name(source).name) ?? [source, last]));
    const query = this.parsers.query(select);
    return loop(query && { kind: 'subquery', isExists: false, span: select.whole, ...query });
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
    const { tokens } = this;
    const first = this.#at;
    // The DROP PUBLICATION of ALTER SUBSCRIPTION is a clause.
    const own = tokens.isWord(first + 1, 'subscription') ? first + 3 : first;
    const stop = tokens.find(
      first,
      (token, at) => isSymbol(token, ';') || (at > own && isReplicationHead(tokens.fragment.text, token.start)),
    );
    const range = this.#passTo(stop);
    if (stop < tokens.list.length && !tokens.isSymbol(stop, ';')) this.#at = this.#unseparated = stop;
    return range;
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
