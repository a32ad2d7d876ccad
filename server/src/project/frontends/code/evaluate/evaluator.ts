import { checkStatementSize, PastLimit } from '../../../../base/limits';
import type { SourceFile, Span } from '../../../../base/source';
import { HOLE } from '../../../../sql/placeholders';
import type { Code, CodeOf } from '../syntax';
import { bind, type Binder, bindParameters, nameOf } from './binding';
import { type Branches, Flow, Leave } from './flow';
import { locationOf } from './library';
import { memberOf, methodCall } from './members';
import { conditionOf, itemsOf, operate } from './operators';
import { filling } from './strings';
import {
  Call,
  Closure,
  Deferred,
  Fields,
  Foreign,
  Handle,
  isSetting,
  nameIn,
  piecesOf,
  type Runner,
  type Scope,
  Text,
  type Value,
} from './values';

/** What the code runs in: its project's other files and its framework. */
export interface Surroundings extends Branches {
  imported(module: string, name: string | undefined, from: SourceFile): Value;
  /** What a name that the code does not define stands for: one of the framework's objects, or itself. */
  known(name: Foreign): Value;
  callForeign(callee: Foreign | undefined, call: Call): Value;
  /** Makes a call of anything but the code's own functions. */
  watch(call: Call, make: () => Value): Value;
}

export const STARTS_STATEMENT = /^\s*(?:select|insert\s+into|update|delete\s+from|with|create|alter|drop|do)\s/i;
const MAX_STEPS = 500_000;
const MAX_CALL_DEPTH = 40;

/** Works out what code does without running it. One evaluator serves every language. */
export class Evaluator implements Runner {
  /** The strings so far that start as a statement of SQL does. */
  readonly statementTexts: string[] = [];
  readonly #flow: Flow;
  #steps = 0;
  /** The functions that are running, outermost first, each with the number of undecided conditions around its call. */
  readonly #frames: { call: Call; definition: Span; undecided: number }[] = [];
  /** Whether nothing uses what the current function returns. */
  #isResultDiscarded = true;

  constructor(
    private readonly surroundings: Surroundings,
    private readonly maxSteps = MAX_STEPS,
  ) {
    this.#flow = new Flow(surroundings);
  }

  /** Runs a file's top level. */
  run(code: Code, scope: Scope): void {
    this.#flow.bounded('function', () => this.#evaluate(code, scope, true));
  }

  /** The innermost running call that a file makes. */
  callIn(file: SourceFile): Span | undefined {
    return this.#frames.findLast(({ call }) => call.span.file === file)?.call.span;
  }

  /** The innermost running call from this file to a function of another. */
  callIntoOtherFile(file: SourceFile): Call | undefined {
    return this.#frames.findLast(({ call, definition }) => call.span.file === file && definition.file !== file)?.call;
  }

  #evaluate(code: Code, scope: Scope, isDiscarded = false): Value {
    if (++this.#steps > this.maxSteps) throw new PastLimit(`it takes more than ${this.maxSteps} steps`);
    const { span } = code;
    switch (code.kind) {
      case 'constant':
        return code.value;
      case 'text':
        return this.#text(code, scope);
      case 'name': {
        const value = this.#lookUp(code, scope);
        const isCalled = code.mayCall && (isMethod(value) || typeof value === 'function' || !scope.holderOf(code.name));
        return isCalled && !(value instanceof Text)
          ? this.invoke(value, this.#callAt(span, scope, code.name, [], null, isDiscarded))
          : value;
      }
      case 'list':
        return this.#items(code.items, scope);
      case 'record':
        return this.#record(code, scope);
      case 'member':
        return this.#member(
          this.#evaluate(code.of, scope),
          typeof code.key === 'string' ? code.key : this.#evaluate(code.key, scope),
          scope,
        );
      case 'call':
        return this.#call(code, scope, isDiscarded);
      case 'function':
        return new Closure([code], scope);
      case 'class':
        return this.#class(code, scope);
      case 'operator':
        return this.#operate(code, scope, isDiscarded);
      case 'assign':
        return this.#assign(code, scope);
      case 'matches':
        return bind(code.pattern, this.#evaluate(code.value, scope), this.#binder(scope, true));
      case 'if': {
        const then = (): Value => this.#evaluate(code.then, scope, isDiscarded);
        const otherwise = (): Value => (code.otherwise ? this.#evaluate(code.otherwise, scope, isDiscarded) : null);
        const condition = conditionOf(this.#evaluate(code.condition, scope), scope.language);
        return condition === undefined ? this.#flow.either(span, then, otherwise) : condition ? then() : otherwise();
      }
      case 'loop':
        return this.#loopOver(code, scope, isDiscarded);
      case 'sequence': {
        const inner = code.isScope ? scope.inner() : scope;
        const last = code.steps.length - 1;
        return code.steps.reduce<Value>((_, step, at) => this.#evaluate(step, inner, at < last || isDiscarded), null);
      }
      case 'attempt':
        return this.#flow.either(
          span,
          () => this.#evaluate(code.body, scope, isDiscarded),
          () => undefined,
        );
      case 'within': {
        const value = this.#evaluate(code.value, scope);
        if (code.target) bind(code.target, value, this.#binder(scope, true));
        try {
          return this.#evaluate(code.body, scope, true);
        } finally {
          if (value instanceof Handle) value.traits.leave?.();
        }
      }
      case 'leave':
        // A migration is taken to succeed, so an error that seems certain is a misreading.
        if (code.what === 'migration' && this.#flow.undecided === 0) return undefined;
        throw new Leave(code.what, code.value ? this.#evaluate(code.value, scope, this.#isResultDiscarded) : null);
      case 'await':
        return this.awaited(this.#evaluate(code.value, scope, isDiscarded));
      case 'import':
        return this.#known(this.surroundings.imported(code.module, code.name, span.file));
      case 'mixin':
        scope.variables.bases.push(this.#deferred(code.value) ?? this.#evaluate(code.value, scope));
        return null;
      default:
        for (const part of code.kind === 'unknown' ? code.parts : []) this.#evaluate(part, scope);
        return undefined;
    }
  }

  #text({ parts }: CodeOf<'text'>, scope: Scope): Text {
    const text = new Text(
      parts.flatMap((part) => {
        if (!('kind' in part)) return part;
        const pieces = piecesOf(this.#evaluate(part, scope), part.span);
        return pieces.length === 1 && !/\s/.test(pieces[0]?.text ?? '')
          ? pieces.map((piece) => filling(piece, part.span))
          : pieces;
      }),
    );
    if (parts.length > 1) checkStatementSize(text.text);
    if (STARTS_STATEMENT.test(text.text)) this.statementTexts.push(text.text);
    return text;
  }

  #lookUp({ name, span }: CodeOf<'name'>, scope: Scope): Value {
    const holder = scope.holderOf(name);
    if (holder) return this.#known(holder.get(name));
    const location = locationOf(name, span.file);
    return location === undefined ? this.#known(new Foreign(name)) : Text.of(location, span);
  }

  #known(value: Value): Value {
    return value instanceof Foreign && !value.call ? this.surroundings.known(value) : value;
  }

  #member(of: Value, key: Value | string, { language }: Scope): Value {
    return this.#known(memberOf(of, key, language));
  }

  #items(items: readonly Code[], scope: Scope): Value[] {
    return items.flatMap((item): Value[] => {
      if (item.kind !== 'spread') return [this.#evaluate(item, scope)];
      const value = this.#evaluate(item.value, scope);
      return Array.isArray(value) ? value : value === null ? [] : [value];
    });
  }

  #record({ entries, isNamed = false }: CodeOf<'record'>, scope: Scope): Fields {
    const fields = new Fields();
    fields.isNamedArguments = isNamed;
    for (const { key, value } of entries) {
      if (key) fields.entries.set(nameIn(this.#evaluate(key, scope)), this.#evaluate(value, scope));
      else fields.absorb(this.#evaluate(value, scope));
    }
    return fields;
  }

  #class({ name, bases, body }: CodeOf<'class'>, scope: Scope): Fields {
    // Ruby's classes and modules may be opened again.
    const existing = scope.language === 'ruby' ? scope.variables.entries.get(name) : undefined;
    const inner = scope.inner(true, existing instanceof Fields ? existing : undefined);
    inner.variables.className = name;
    inner.variables.bases.push(...this.#items(bases, scope));
    this.#evaluate(body, inner, true);
    return inner.variables;
  }

  #operate({ operator, operands, span }: CodeOf<'operator'>, scope: Scope, isDiscarded: boolean): Value {
    const [left, right] = operands;
    if (!left || !right || !['and', 'or', '??'].includes(operator))
      return operate(operator, this.#items(operands, scope), span, scope.language);
    const first = this.#evaluate(left, scope);
    const second = (): Value => this.#evaluate(right, scope, isDiscarded);
    if (operator !== 'and' && isSetting(first) && right.kind === 'text') return second();
    const isTrue = conditionOf(first, scope.language);
    if (operator === '??') return first === null ? second() : first;
    if (isTrue !== undefined) return isTrue === (operator === 'and') ? second() : first;
    let other: Value;
    this.#flow.either(
      span,
      () => (other = second()),
      () => undefined,
    );
    // `setting || :primary_key` names some type, whichever it is.
    if (operator === 'or' && other instanceof Text) return Text.of(HOLE, span);
    return other === (operator === 'or') ? other : undefined;
  }

  #deferred(code: Code): Deferred | undefined {
    if (code.kind !== 'import') return undefined;
    const { surroundings } = this;
    return new Deferred(() => surroundings.imported(code.module, code.name, code.span.file));
  }

  #assign({ target, value: code, declares }: CodeOf<'assign'>, scope: Scope): Value {
    const deferred = this.#deferred(code);
    if (deferred && target.kind === 'name') return (this.#flow.write(scope.variables, target.name, deferred), null);
    let value = this.#evaluate(code, scope);
    const earlier = scope.language === 'elixir' ? scope.variables.entries.get(nameOf(target)) : undefined;
    if (isMethod(earlier) && isMethod(value)) value = new Closure([...earlier.clauses, ...value.clauses], scope);
    bind(target, value, this.#binder(scope, declares));
    return value;
  }

  #binder(scope: Scope, declares: boolean): Binder {
    return {
      evaluate: (code) => this.#evaluate(code, scope),
      member: (of, key) => this.#member(of, key, scope),
      set: (name, value) => this.#flow.write(declares ? scope.variables : scope.homeOf(name), name, value),
      write: (holder, name, value) => this.#flow.write(holder, name, value),
    };
  }

  #loopOver({ span, target, over, body, filter }: CodeOf<'loop'>, scope: Scope, isDiscarded: boolean): Value {
    const kept: Value[] = [];
    const rounds = this.loop(span, over && itemsOf(this.#evaluate(over, scope), span), (item) => {
      const inner = scope.language === 'python' || scope.language === 'shell' ? scope : scope.inner();
      if (target) bind(target, item, this.#binder(inner, true));
      const isKept = filter ? conditionOf(this.#evaluate(filter, inner), scope.language) : true;
      if (isKept !== false) kept.push(this.#evaluate(body, inner, isDiscarded));
      return isKept === undefined ? undefined : null;
    });
    return rounds?.includes(undefined) === false ? kept : undefined;
  }

  loop(
    span: Span,
    items: readonly Value[] | undefined,
    body: (item: Value, index: Value) => Value,
  ): Value[] | undefined {
    const results: Value[] = [];
    const round = (item: Value, index: Value): Value => this.#flow.bounded('round', () => body(item, index));
    this.#flow.bounded('loop', () => {
      if (!items) this.perhaps(span, () => round(undefined, undefined));
      for (const [index, item] of [...(items ?? [])].entries()) results.push(round(item, index));
      return null;
    });
    return items && results;
  }

  perhaps(span: Span, body: () => unknown): void {
    this.#flow.either(
      span,
      () => (body(), null),
      () => null,
    );
  }

  awaited(value: Value): Value {
    return value instanceof Handle && value.traits.awaited ? value.traits.awaited() : value;
  }

  #callAt(span: Span, scope: Scope, name: string, args: Value[], block: Value, isDiscarded: boolean): Call {
    return new Call(this, scope.language, name, args, span, block, isDiscarded);
  }

  #call({ callee, args, block, head }: CodeOf<'call'>, scope: Scope, isDiscarded: boolean): Value {
    const callOf = (name: string): Call =>
      this.#callAt(
        head,
        scope,
        name,
        this.#items(args, scope),
        block ? this.#evaluate(block, scope) : null,
        isDiscarded,
      );
    if (callee.kind === 'name') {
      const value = this.#lookUp(callee, scope);
      // In Ruby and Elixir a variable does not hide the function of the same name.
      const isHidden = /ruby|elixir/.test(scope.language) && !(value instanceof Closure) && scope.holderOf(callee.name);
      return this.invoke(isHidden ? this.#known(new Foreign(callee.name)) : value, callOf(callee.name));
    }
    if (callee.kind !== 'member') return this.invoke(this.#evaluate(callee, scope), callOf(''));
    const receiver = this.#evaluate(callee.of, scope);
    const name = typeof callee.key === 'string' ? callee.key : nameIn(this.#evaluate(callee.key, scope));
    const call = callOf(name);
    const method = methodCall(receiver, name, scope.language);
    return method ? method(call) : this.invoke(this.#member(receiver, name, scope), call);
  }

  invoke(callee: Value, call: Call): Value {
    if (callee instanceof Closure) return this.#apply(callee, call);
    return this.surroundings.watch(call, () => this.#invokeOther(callee, call));
  }

  #invokeOther(callee: Value, call: Call): Value {
    if (typeof callee === 'function') return callee(call);
    if (callee instanceof Handle && callee.traits.call) return callee.traits.call(call);
    if (callee instanceof Fields && callee.className !== undefined && call.language !== 'ruby')
      return this.instantiate(callee, call);
    if (callee instanceof Foreign || callee === undefined) return this.surroundings.callForeign(callee, call);
    // Ruby and Elixir read a property by calling it.
    return call.args.length === 0 ? callee : this.surroundings.callForeign(undefined, call);
  }

  instantiate(type: Fields, call: Call): Fields {
    const instance = new Fields();
    instance.bases.push(type);
    instance.madeBy = call;
    const constructor = type.get('constructor', '__init__', 'initialize');
    if (constructor instanceof Closure)
      this.#apply(new Closure(constructor.clauses, constructor.scope, instance), call);
    return instance;
  }

  #apply({ clauses, scope, self }: Closure, call: Call): Value {
    const [clause, ...others] = clauses;
    if (!clause) return undefined;
    const { undecided } = this.#flow;
    // A function that calls itself under an undecided condition would do so without end.
    const recurs = this.#frames.some((frame) => frame.definition === clause.span && frame.undecided < undecided);
    if (recurs || this.#frames.length >= MAX_CALL_DEPTH) return this.surroundings.callForeign(undefined, call);
    const inner = scope.inner(clause.isMethod);
    if (self) inner.variables.entries.set('this', self);
    if (clause.isMethod) inner.variables.entries.set('yield', call.block);
    const [first] = call.args;
    const isRubyBlock = scope.language === 'ruby' && !clause.isMethod;
    const spreads =
      isRubyBlock &&
      clause.parameters.length > 1 &&
      call.args.length === 1 &&
      (Array.isArray(first) || first === undefined);
    const given = spreads ? (first ?? clause.parameters.map(() => undefined)) : call.args;
    const args = self && /^(?:self|cls)$/.test(nameOf(clause.parameters[0])) ? [self, ...given] : given;
    const isMatch = bindParameters(clause.parameters, args, call, this.#binder(inner, true));
    const tryOthers = (): Value => this.#apply(new Closure(others, scope, self), call);
    if (others.length > 0 && isMatch === false) return tryOthers();
    const run = (): Value => {
      const wasDiscarded = this.#isResultDiscarded;
      this.#isResultDiscarded = call.isDiscarded;
      this.#frames.push({ call, definition: clause.span, undecided });
      try {
        const value = this.#flow.bounded('function', () => this.#evaluate(clause.body, inner, call.isDiscarded));
        return clause.isAsync ? this.awaited(value) : value;
      } finally {
        this.#frames.pop();
        this.#isResultDiscarded = wasDiscarded;
      }
    };
    return others.length > 0 && isMatch === undefined ? this.#flow.either(call.span, run, tryOthers) : run();
  }
}

function isMethod(value: Value | Deferred): value is Closure {
  return value instanceof Closure && value.clauses[0]?.isMethod === true;
}
