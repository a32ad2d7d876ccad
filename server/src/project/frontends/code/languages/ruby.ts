import type { Span } from '../../../../base/source';
import type { Code, ParsedCode } from '../syntax';
import { ANY_ESCAPE, anyOf, backslashed, type Quoting, raw } from './quoting';
import { type Maybe, type Node, Reader } from './reader';

const INTERPOLATION = '#(?=[{$@])';
const HEREDOC = backslashed(ANY_ESCAPE, anyOf('\\', INTERPOLATION), 'kept');
const OPERATORS: Record<string, string> = { '&&': 'and', '||': 'or', '!': 'not', '===': '==' };
const LEAVES = { return: 'function', break: 'loop', next: 'round' } as const;

export class RubyReader extends Reader {
  /** A heredoc's body stands after the line that opens it, anywhere in the tree. By the opening's offset. */
  readonly #heredocs = new Map<number, Maybe>();

  #method: { name: string; parameters: readonly Code[] } | undefined;

  override readFile(root: Node): ParsedCode {
    if (this.file.text.includes('<<')) {
      const bodies = root.descendantsOfType('heredoc_body');
      for (const [at, opening] of root.descendantsOfType('heredoc_beginning').entries())
        if (opening) this.#heredocs.set(opening.startIndex, bodies[at]);
    }
    return super.readFile(root);
  }

  protected override children(node: Maybe): Node[] {
    const children = super.children(node);
    return this.#heredocs.size > 0 ? children.filter(({ type }) => type !== 'heredoc_body') : children;
  }

  protected reduce(node: Node, span: Span): Code | undefined {
    const { type } = node;
    switch (type) {
      case 'identifier':
        return { kind: 'name', span, name: this.source(node), mayCall: true };
      case 'constant':
      case 'self':
      case 'instance_variable':
        return { kind: 'name', span, name: this.source(node) };
      case 'simple_symbol':
        return this.word({ ...span, start: span.start + 1 });
      case 'hash_key_symbol':
      case 'bare_string':
      case 'bare_symbol':
        return this.word(span);
      case 'string':
      case 'delimited_symbol':
        return this.#string(node, span);
      case 'chained_string':
        return {
          kind: 'text',
          span,
          parts: this.all(node).flatMap((part) => (part.kind === 'text' ? part.parts : [])),
        };
      case 'heredoc_beginning':
        return this.#heredoc(node, span);
      case 'integer':
      case 'float':
        return this.number(span);
      case 'true':
      case 'false':
        return { kind: 'constant', span, value: type === 'true' };
      case 'nil':
        return { kind: 'constant', span, value: null };
      case 'array':
        return { kind: 'list', span, items: this.#arguments(node, span) };
      case 'string_array':
      case 'symbol_array':
      case 'left_assignment_list':
      case 'right_assignment_list':
      case 'destructured_parameter':
        return { kind: 'list', span, items: this.all(node) };
      case 'hash':
        return { kind: 'record', span, entries: this.children(node).map((child) => this.#entry(child)) };
      case 'splat_argument':
      case 'splat_parameter':
      case 'hash_splat_parameter':
        return { kind: 'spread', span, value: this.read(node.firstNamedChild), isNamed: type.startsWith('hash') };
      case 'optional_parameter':
      case 'keyword_parameter':
        return { kind: 'default', span, target: this.field(node, 'name'), value: this.field(node, 'value') };
      case 'block_parameter':
        return {
          kind: 'default',
          span,
          target: this.field(node, 'name'),
          value: { kind: 'name', span, name: 'yield' },
        };
      case 'scope_resolution': {
        const [scope, name] = [node.childForFieldName('scope'), this.fieldSource(node, 'name')];
        return scope ? { kind: 'member', span, of: this.read(scope), key: name } : { kind: 'name', span, name };
      }
      case 'element_reference':
        return { kind: 'member', span, of: this.field(node, 'object'), key: this.read(this.children(node)[1]) };
      case 'call':
        return this.#call(node, span);
      case 'super':
        return this.#super(span, undefined, undefined);
      case 'yield': {
        const args = this.#arguments(node.firstNamedChild, span);
        return { kind: 'call', span, callee: { kind: 'name', span, name: 'yield' }, args, head: span };
      }
      case 'block':
      case 'do_block':
      case 'lambda': {
        const body = node.childForFieldName('body');
        const parameters = this.all(node.childForFieldName('parameters'));
        return { kind: 'function', span, parameters, body: this.read(type === 'lambda' ? body?.lastNamedChild : body) };
      }
      case 'method':
      case 'singleton_method': {
        const name = this.fieldSource(node, 'name');
        const parameters = this.all(node.childForFieldName('parameters'));
        this.#method = { name, parameters };
        const body = this.read(name === 'down' ? undefined : node.childForFieldName('body'));
        return this.declare(span, name, { kind: 'function', span, parameters, body, isMethod: true });
      }
      case 'class':
      case 'module': {
        const name = this.fieldSource(node, 'name').replace(/.*::/, '');
        const bases = this.all(node.childForFieldName('superclass'));
        return this.declare(span, name, { kind: 'class', span, name, bases, body: this.field(node, 'body') });
      }
      case 'singleton_class':
        return this.field(node, 'body');
      case 'body_statement':
      case 'begin':
        return this.#guardedBody(node, span);
      case 'block_body':
      case 'parenthesized_statements':
      case 'then':
      case 'else':
      case 'ensure':
      case 'do':
      case 'in':
      case 'pattern':
        return this.sequence(node);
      case 'assignment':
      case 'operator_assignment': {
        const [left, right] = [this.field(node, 'left'), this.field(node, 'right')];
        const operator = this.fieldSource(node, 'operator').slice(0, -1);
        const value = operator ? this.operator(span, OPERATORS[operator] ?? operator, left, right) : right;
        return { kind: 'assign', span, target: left.kind === 'call' ? left.callee : left, value, declares: false };
      }
      case 'binary':
      case 'unary':
      case 'range': {
        const operator = this.fieldSource(node, 'operator');
        return this.operator(span, OPERATORS[operator] ?? operator, ...this.all(node));
      }
      case 'if':
      case 'elsif':
      case 'unless':
      case 'conditional':
      case 'if_modifier':
      case 'unless_modifier': {
        const test = this.field(node, 'condition');
        const condition = type.startsWith('unless') ? this.operator(span, 'not', test) : test;
        const then = this.field(node, type.endsWith('modifier') ? 'body' : 'consequence');
        return { kind: 'if', span, condition, then, otherwise: this.optional(node.childForFieldName('alternative')) };
      }
      case 'case':
        return this.#case(node, span);
      case 'for': {
        const [target, over] = [this.field(node, 'pattern'), this.field(node, 'value')];
        return { kind: 'loop', span, target, over, body: this.field(node, 'body') };
      }
      case 'while':
      case 'until':
      case 'while_modifier':
      case 'until_modifier':
        return { kind: 'loop', span, target: undefined, over: undefined, body: this.field(node, 'body') };
      case 'rescue_modifier':
        return { kind: 'attempt', span, body: this.field(node, 'body') };
      case 'return':
      case 'break':
      case 'next':
        return { kind: 'leave', span, what: LEAVES[type], value: this.#arguments(node.firstNamedChild, span)[0] };
      case 'regex':
        return this.operator(span, 'pattern', this.word({ ...span, start: span.start + 1 }));
      default:
        return undefined;
    }
  }

  #string(node: Node, span: Span): Code {
    const opening = /^(?::?["']|%[qQ]?[^])/.exec(this.source(node))?.[0] ?? '"';
    const marks = opening.slice(-1) + this.file.text.charAt(span.end - 1);
    const quoting: Quoting = /'$|^%q/.test(opening)
      ? backslashed(new RegExp(`\\\\${anyOf(`\\${marks}`).source}`, 'g'), anyOf(`\\${marks}`), 'kept')
      : backslashed(ANY_ESCAPE, anyOf(`\\${marks}`, INTERPOLATION), 'escaped');
    return this.text(span, span.start + opening.length, span.end - 1, quoting, this.insertions(node, 'interpolation'));
  }

  #heredoc(opening: Node, span: Span): Code | undefined {
    const body = this.#heredocs.get(span.start);
    if (!body) return undefined;
    const end = this.child(body, 'heredoc_end')?.startIndex ?? body.endIndex;
    const quoting = this.source(opening).includes("'") ? raw() : HEREDOC;
    return this.text(span, body.startIndex, end, quoting, this.insertions(body, 'interpolation'));
  }

  #entry(node: Node): { key: Code | undefined; value: Code } {
    if (node.type !== 'pair') return { key: undefined, value: this.read(node.firstNamedChild) };
    const key = this.field(node, 'key');
    const value = this.optional(node.childForFieldName('value'));
    return {
      key,
      value: value ?? { kind: 'name', span: key.span, name: this.fieldSource(node, 'key'), mayCall: true },
    };
  }

  #arguments(list: Maybe, span: Span): Code[] {
    const given = this.children(list).filter(({ type }) => type !== 'block_argument');
    const isNamed = ({ type }: Node): boolean => type === 'pair' || type === 'hash_splat_argument';
    const args = given.filter((each) => !isNamed(each)).map((each) => this.read(each));
    const entries = given.filter(isNamed).map((each) => this.#entry(each));
    return entries.length > 0 ? [...args, { kind: 'record', span, entries, isNamed: true }] : args;
  }

  #call(node: Node, span: Span): Code {
    const receiver = node.childForFieldName('receiver');
    const list = node.childForFieldName('arguments');
    const method = node.childForFieldName('method');
    const name = this.source(method) || 'call';
    const args = this.#arguments(list, span);
    const [first] = args;
    if (!receiver && (name === 'raise' || name === 'abort'))
      return { kind: 'leave', span, what: 'migration', value: first };
    if (!receiver && first && /^(?:include|extend|prepend)$/.test(name)) return { kind: 'mixin', span, value: first };
    const block = this.optional(node.childForFieldName('block')) ?? this.#passedBlock(list, span);
    if (method?.type === 'super') return this.#super(span, list ? args : undefined, block);
    const callee: Code =
      receiver && receiver.type !== 'self'
        ? { kind: 'member', span, of: this.read(receiver), key: name }
        : { kind: 'name', span, name };
    return { kind: 'call', span, callee, args, block, head: this.head(span.start, (list ?? method ?? node).endIndex) };
  }

  /** Calls the framework's method that the current one overrides. A bare `super` passes its arguments on. */
  #super(span: Span, given: Code[] | undefined, block: Code | undefined): Code {
    const { name = '', parameters = [] } = this.#method ?? {};
    const callee: Code = { kind: 'member', span, of: { kind: 'name', span, name: 'super' }, key: name };
    const args = given ?? parameters.map((each) => (each.kind === 'default' ? each.target : each));
    return { kind: 'call', span, callee, args, block: block ?? { kind: 'name', span, name: 'yield' }, head: span };
  }

  /** `&block`, and `&:to_s`. */
  #passedBlock(list: Maybe, span: Span): Code | undefined {
    const passed = this.child(list, 'block_argument')?.firstNamedChild;
    if (passed?.type !== 'simple_symbol') return this.optional(passed);
    const item: Code = { kind: 'name', span, name: 'item' };
    const callee: Code = { kind: 'member', span, of: item, key: this.source(passed).slice(1) };
    return { kind: 'function', span, parameters: [item], body: { kind: 'call', span, callee, args: [], head: span } };
  }

  #guardedBody(node: Node, span: Span): Code {
    const children = this.children(node);
    const steps = children.filter(({ type }) => type !== 'rescue').map((child) => this.read(child));
    const body: Code = { kind: 'sequence', span, steps };
    const swallows = children.some((child) => child.type === 'rescue' && !/\braise\b/.test(this.source(child)));
    return swallows ? { kind: 'attempt', span, body } : body;
  }

  #case(node: Node, span: Span): Code {
    const subject = this.optional(node.childForFieldName('value'));
    const arms = this.children(node)
      .filter(({ type }) => type === 'when' || type === 'else')
      .map((arm) => {
        if (arm.type === 'else') return { condition: undefined, body: this.read(arm) };
        const tests = arm
          .childrenForFieldName('pattern')
          .filter((pattern) => pattern?.isNamed)
          .map((pattern) => (subject ? this.operator(span, '==', subject, this.read(pattern)) : this.read(pattern)));
        const condition = tests.reduce((all, test) => this.operator(span, 'or', all, test), {
          kind: 'constant',
          span,
          value: false,
        });
        return { condition, body: this.field(arm, 'body') };
      });
    return this.choose(span, arms);
  }
}
