import type { Span } from '../../../../base/source';
import type { Code } from '../syntax';
import { ANY_ESCAPE, anyOf, backslashed, raw } from './quoting';
import { type Maybe, type Node, Reader } from './reader';

const OPERATORS: Record<string, string> = { '&&': 'and', '||': 'or', '!': 'not', '<>': '+', '++': '+', '===': '==' };
const DEFINES = /^def(?:p|macrop?)?$/;
const MIXES_IN = /^(?:use|import)$/;

export class ElixirReader extends Reader {
  protected reduce(node: Node, span: Span): Code | undefined {
    switch (node.type) {
      case 'identifier':
        return { kind: 'name', span, name: this.source(node), mayCall: true };
      case 'alias':
        return this.#module(this.source(node), span);
      case 'atom':
        return this.word({ ...span, start: span.start + 1 });
      case 'keyword':
        return this.word({ ...span, end: span.start + this.source(node).lastIndexOf(':') });
      case 'string':
      case 'charlist':
      case 'quoted_atom':
      case 'quoted_keyword':
      case 'sigil':
        return this.#string(node, span);
      case 'integer':
      case 'float':
        return this.number(span);
      case 'boolean':
        return { kind: 'constant', span, value: this.source(node) === 'true' };
      case 'nil':
        return { kind: 'constant', span, value: null };
      case 'list':
      case 'tuple': {
        const items = this.all(node);
        const [only] = items;
        return items.length === 1 && only?.kind === 'record' && only.isNamed ? only : { kind: 'list', span, items };
      }
      case 'keywords':
        return { kind: 'record', span, isNamed: true, entries: this.children(node).map((pair) => this.#entry(pair)) };
      case 'map': {
        const pairs = this.children(this.child(node, 'map_content'));
        const flat = pairs.flatMap((each) => (each.type === 'keywords' ? this.children(each) : each));
        return { kind: 'record', span, entries: flat.map((pair) => this.#entry(pair)) };
      }
      case 'access_call':
        return { kind: 'member', span, of: this.field(node, 'target'), key: this.field(node, 'key') };
      case 'call':
        return this.#call(node, span, []);
      case 'anonymous_function': {
        const [clause, ...others] = this.children(node);
        if (!clause || others.length > 0) return undefined;
        const parameters = this.all(clause.childForFieldName('left'));
        return { kind: 'function', span, parameters, body: this.field(clause, 'right') };
      }
      case 'block':
      case 'body':
        return this.sequence(node);
      case 'unary_operator':
        return this.#unary(node, span);
      case 'binary_operator':
        return this.#binary(node, span);
      default:
        return undefined;
    }
  }

  /** An alias may stand for the first part of a module's name. */
  #module(name: string, span: Span): Code {
    const [first = '', ...rest] = name.split('.');
    return rest.reduce<Code>((of, key) => ({ kind: 'member', span, of, key }), { kind: 'name', span, name: first });
  }

  #string(node: Node, span: Span): Code | undefined {
    const [start, end] = [node.childForFieldName('quoted_start'), node.childForFieldName('quoted_end')];
    if (!start || !end) return undefined;
    const sigil = this.source(this.child(node, 'sigil_name'));
    if (/^[^sSwW]/.test(sigil)) return undefined;
    const closing = this.source(end).trim();
    const quoting = /[A-Z]/.test(sigil)
      ? raw(new RegExp(closing.replace(/./g, '\\$&')))
      : backslashed(
          ANY_ESCAPE,
          anyOf(closing.length > 1 ? '\\' : `\\${closing}`, '#(?=\\{)'),
          closing.length > 1 ? 'kept' : 'escaped',
        );
    const text = this.text(span, start.endIndex, end.startIndex, quoting, this.insertions(node, 'interpolation'));
    return /w/i.test(sigil) ? this.operator(span, 'words', text) : text;
  }

  #entry(pair: Node): { key: Code | undefined; value: Code } {
    const [key, value] = this.all(pair);
    return value ? { key, value } : { key: undefined, value: this.read(undefined) };
  }

  #unary(node: Node, span: Span): Code | undefined {
    const operator = this.fieldSource(node, 'operator');
    const operand = node.childForFieldName('operand');
    if (operator === '&') return this.#capture(operand, span);
    if (operator !== '@') return this.operator(span, OPERATORS[operator] ?? operator, this.read(operand));
    if (operand?.type !== 'call') return { kind: 'name', span, name: this.source(node) };
    const target = operand.childForFieldName('target');
    if (target?.type !== 'identifier') return undefined;
    const name = `@${this.source(target)}`;
    const isNote = /^@(?:moduledoc|doc|spec|type)$/.test(name);
    return this.declare(span, name, this.read(isNote ? undefined : this.child(operand, 'arguments')?.firstNamedChild));
  }

  /** `&1`, `&name/1` and `&call(&1)`. */
  #capture(operand: Maybe, span: Span): Code {
    if (operand?.type === 'integer') return { kind: 'name', span, name: `&${this.source(operand)}` };
    const parameters = ['&1', '&2'].map((name): Code => ({ kind: 'name', span, name }));
    if (operand?.type !== 'binary_operator' || this.fieldSource(operand, 'operator') !== '/')
      return { kind: 'function', span, parameters, body: this.read(operand) };
    const named = this.field(operand, 'left');
    const args = parameters.slice(0, Number(this.fieldSource(operand, 'right')));
    const callee = named.kind === 'call' ? named.callee : named;
    return { kind: 'function', span, parameters, body: { kind: 'call', span, callee, args, head: span } };
  }

  #binary(node: Node, span: Span): Code {
    const operator = this.fieldSource(node, 'operator');
    const left = this.field(node, 'left');
    const next = node.childForFieldName('right');
    if (operator === '|>' && next?.type === 'call') return this.#call(next, this.span(next), [left]);
    const right = this.read(next);
    if (operator === '|>') return { kind: 'call', span, callee: right, args: [left], head: span };
    if (operator === '=' || operator === '<-')
      return { kind: 'assign', span, target: left, value: right, declares: true };
    if (operator === '\\\\') return { kind: 'default', span, target: left, value: right };
    return this.operator(span, OPERATORS[operator] ?? operator, left, right);
  }

  #call(node: Node, span: Span, piped: Code[]): Code {
    const target = node.childForFieldName('target');
    const list = this.child(node, 'arguments');
    const block = this.child(node, 'do_block');
    const special =
      target?.type === 'identifier' ? this.#form(this.source(target), span, list, block, piped) : undefined;
    if (special) return special;
    const key = target?.type === 'dot' ? this.fieldSource(target, 'right') : '';
    const of = target?.type === 'dot' ? this.field(target, 'left') : this.read(target);
    const callee: Code = key ? { kind: 'member', span, of, key } : of;
    const body = block && this.#body(undefined, block, 'do');
    return {
      kind: 'call',
      span,
      callee,
      args: [...piped, ...this.all(list)],
      block: body && { kind: 'function', span, parameters: [], body },
      head: this.head(span.start, (list ?? node).endIndex),
    };
  }

  /** The macros that other languages have as syntax. */
  #form(name: string, span: Span, list: Maybe, block: Maybe, piped: Code[]): Code | undefined {
    const [first] = this.children(list);
    if (DEFINES.test(name)) return this.#definition(first, span, list, block);
    if (MIXES_IN.test(name)) return { kind: 'mixin', span, value: this.read(first) };
    switch (name) {
      case 'defmodule': {
        const module = this.source(first);
        return this.declare(span, module, {
          kind: 'class',
          span,
          name: module,
          bases: [],
          body: this.#body(list, block, 'do'),
        });
      }
      case 'alias':
        return this.#aliases(first, list, span);
      case 'require':
        return { kind: 'constant', span, value: null };
      case 'raise':
        return { kind: 'leave', span, what: 'migration', value: undefined };
      case 'quote':
      case 'try':
        return this.#body(list, block, 'do');
      case 'unquote':
        return this.read(first);
      case 'if':
      case 'unless': {
        const test = piped[0] ?? this.read(first);
        const condition = name === 'if' ? test : this.operator(span, 'not', test);
        return {
          kind: 'if',
          span,
          condition,
          then: this.#body(list, block, 'do'),
          otherwise: this.#body(list, block, 'else'),
        };
      }
      case 'case':
      case 'cond':
        return this.#clauses(name === 'case' ? (piped[0] ?? this.read(first)) : undefined, block, span);
      case 'for':
      case 'with':
        return this.children(list)
          .filter(({ type }) => type !== 'keywords')
          .reduceRight<Code>(
            (body, clause) => {
              const code = this.read(clause);
              if (code.kind !== 'assign')
                return { kind: 'if', span, condition: code, then: body, otherwise: undefined };
              if (this.fieldSource(clause, 'operator') === '=') return { kind: 'sequence', span, steps: [code, body] };
              if (name === 'for') return { kind: 'loop', span, target: code.target, over: code.value, body };
              const condition: Code = { kind: 'matches', span, pattern: code.target, value: code.value };
              return { kind: 'if', span, condition, then: body, otherwise: undefined };
            },
            this.#body(list, block, 'do'),
          );
      default:
        return undefined;
    }
  }

  /** A part of a `do ... end` block, or the keyword that stands for it. */
  #body(list: Maybe, block: Maybe, part: 'do' | 'else'): Code {
    const pair = this.children(this.child(list, 'keywords')).find((each) => this.source(each).startsWith(`${part}:`));
    if (pair) return this.field(pair, 'value');
    const holder = part === 'do' ? block : this.child(block, 'else_block');
    if (!holder) return this.read(undefined);
    const steps = this.children(holder).filter(({ type }) => !type.endsWith('_block'));
    const span = this.span(holder);
    const body: Code = { kind: 'sequence', span, steps: steps.map((step) => this.read(step)), isScope: false };
    return this.child(holder, 'rescue_block') ? { kind: 'attempt', span, body } : body;
  }

  #definition(signature: Maybe, span: Span, list: Maybe, block: Maybe): Code {
    const head = signature?.type === 'binary_operator' ? signature.childForFieldName('left') : signature;
    const name = head?.type === 'call' ? this.fieldSource(head, 'target') : this.source(head);
    const parameters = this.all(this.child(head, 'arguments'));
    const body = name === 'down' ? this.read(undefined) : this.#body(list, block, 'do');
    return this.declare(span, name, { kind: 'function', span, parameters, body, isMethod: true });
  }

  #aliases(first: Maybe, list: Maybe, span: Span): Code {
    const [stem = '', group] = this.source(first).replace(/\s|\}/g, '').split('{');
    const given = /\bas:\s*(\w+)/.exec(this.source(list))?.[1];
    const modules = group === undefined ? [stem] : group.split(',').map((name) => stem + name);
    const steps = modules.map((name) =>
      this.declare(span, given ?? name.replace(/.*\./, ''), this.#module(name, span)),
    );
    return { kind: 'sequence', span, steps };
  }

  #clauses(subject: Code | undefined, block: Maybe, span: Span): Code {
    const value: Code = { kind: 'name', span, name: `case at ${span.start}` };
    const arms = this.children(block).map((clause) => {
      const left = clause.childForFieldName('left');
      const pattern = this.read(left?.type === 'arguments' ? left.firstNamedChild : undefined);
      const condition: Code = subject ? { kind: 'matches', span, pattern, value } : pattern;
      return { condition, body: this.field(clause, 'right') };
    });
    const choice = this.choose(span, arms);
    return subject ? { kind: 'sequence', span, steps: [this.declare(span, value.name, subject), choice] } : choice;
  }
}
