import type { Span } from '../../../../base/source';
import type { Code } from '../syntax';
import { anyOf, backslashed, raw } from './quoting';
import { type Insertion, type Maybe, type Node, Reader } from './reader';

const DOUBLE = backslashed(/\\(?:[$`"\\\n]|\r\n)/g, anyOf('$`"\\'), 'kept');
const HEREDOC = backslashed(/\\(?:[$`\\\n]|\r\n)/g, anyOf('$`\\'), 'kept');
const WORD = { sequences: /\\[^]/g, escape: (): undefined => undefined };
const EXPANSIONS = ['simple_expansion', 'expansion', 'command_substitution', 'arithmetic_expansion'];
const LEAVES: Record<string, 'function' | 'loop' | 'round' | 'migration' | undefined> = {
  return: 'function',
  break: 'loop',
  continue: 'round',
  exit: 'migration',
};
const COMPARISONS: Record<string, string> = { '=': '==', '-eq': '==', '-ne': '!=', '-lt': '<', '-gt': '>' };

/** A command becomes a call whose keyword argument `input` is its standard input, and whose value is its output. */
export class ShellReader extends Reader {
  protected reduce(node: Node, span: Span): Code | undefined {
    switch (node.type) {
      case 'word':
      case 'number':
        return this.text(span, span.start, span.end, WORD);
      case 'raw_string':
        return this.text(span, span.start + 1, span.end - 1, { sequences: undefined, escape: inSingleQuotes });
      case 'string':
        return this.text(span, span.start + 1, span.end - 1, DOUBLE, this.#expansions(node));
      case 'concatenation':
        return {
          kind: 'text',
          span,
          parts: this.all(node).flatMap((part) => (part.kind === 'text' ? part.parts : part)),
        };
      case 'variable_name':
        return { kind: 'name', span, name: `$${this.source(node)}` };
      case 'simple_expansion':
      case 'expansion':
        return this.#expansion(node, span);
      case 'brace_expression':
        return this.operator(
          span,
          '..',
          ...this.children(node).map((end) => this.number(this.span(end)) ?? this.read(end)),
        );
      case 'array':
        return { kind: 'list', span, items: this.#words(this.children(node)) };
      case 'variable_assignment': {
        const value = this.optional(node.childForFieldName('value')) ?? this.word(span, '');
        return { kind: 'assign', span, target: this.field(node, 'name'), value, declares: false };
      }
      case 'command':
      case 'redirected_statement':
      case 'pipeline':
        return this.#command(node, undefined);
      case 'function_definition': {
        const parameters = ['$1', '$2', '$3', '$4', '$5'].map((name): Code => ({ kind: 'name', span, name }));
        const body = this.field(node, 'body');
        return this.declare(span, this.fieldSource(node, 'name'), { kind: 'function', span, parameters, body });
      }
      case 'compound_statement':
      case 'do_group':
      case 'subshell':
      case 'command_substitution':
      case 'declaration_command':
      case 'else_clause':
        return this.sequence(node);
      case 'list': {
        const [first, second] = this.all(node);
        if (!first || !second) return undefined;
        const succeeds = node.child(1)?.type === '&&';
        // A command is taken to succeed, since a script that fails builds no database.
        if (succeeds && first.kind !== 'operator') return { kind: 'sequence', span, steps: [first, second] };
        return this.operator(span, succeeds ? 'and' : 'or', this.operator(span, 'status', first), second);
      }
      case 'test_command':
        return this.operator(span, 'status', this.read(this.children(node)[0]));
      case 'binary_expression': {
        const operator = this.fieldSource(node, 'operator');
        return this.operator(
          span,
          COMPARISONS[operator] ?? operator,
          this.field(node, 'left'),
          this.field(node, 'right'),
        );
      }
      case 'if_statement':
      case 'elif_clause':
        return this.#conditional(this.children(node), span);
      case 'for_statement': {
        const items = this.#words(node.childrenForFieldName('value'));
        const [target, body] = [this.field(node, 'variable'), this.field(node, 'body')];
        return { kind: 'loop', span, target, over: { kind: 'list', span, items }, body };
      }
      case 'while_statement':
      case 'c_style_for_statement':
      case 'case_item':
        return { kind: 'loop', span, target: undefined, over: undefined, body: this.sequence(node) };
      default:
        return undefined;
    }
  }

  #expansions(node: Maybe): Insertion[] {
    return this.children(node)
      .filter(({ type }) => EXPANSIONS.includes(type))
      .map((child) => ({ node: child, value: this.read(child) }));
  }

  /** `$name`, `${name}`, `${name[@]}` and `${name:-default}`. */
  #expansion(node: Node, span: Span): Code | undefined {
    const [, name, hasDefault] =
      /^\s*\$\{?(\w+)(?:\[[@*]\])?(?:(:?[-=])[^]*|:?\?[^]*)?\}?$/.exec(this.source(node)) ?? [];
    if (name === undefined) return undefined;
    const variable: Code = { kind: 'name', span, name: `$${name}` };
    return hasDefault ? this.operator(span, '??', variable, this.read(this.children(node)[1])) : variable;
  }

  /** The shell splits what it expands outside quotes, and an array even inside them. */
  #words(nodes: readonly Maybe[]): Code[] {
    return nodes.map((node): Code => {
      const isArray = /^"\$\{\w+\[@\]\}"$/.test(this.source(node));
      const value = this.read(isArray ? node?.firstNamedChild : node);
      if (!isArray && ![...EXPANSIONS, 'brace_expression'].includes(node?.type ?? '')) return value;
      return { kind: 'spread', span: value.span, value: this.operator(value.span, 'words', value) };
    });
  }

  #conditional(parts: readonly Node[], span: Span): Code {
    const [test, ...rest] = parts;
    const firstOther = rest.findIndex(({ type }) => type === 'elif_clause' || type === 'else_clause');
    const steps = (firstOther < 0 ? rest : rest.slice(0, firstOther)).map((step) => this.read(step));
    const [other, ...later] = firstOther < 0 ? [] : rest.slice(firstOther);
    const otherwise =
      other?.type === 'elif_clause'
        ? this.#conditional([...this.children(other), ...later], span)
        : this.optional(other);
    const condition = this.operator(span, 'status', this.read(test));
    return { kind: 'if', span, condition, then: { kind: 'sequence', span, steps }, otherwise };
  }

  #command(node: Maybe, given: Code | undefined): Code {
    if (node?.type === 'pipeline')
      return this.children(node).reduce((input, stage) => this.#command(stage, input), given) ?? this.read(undefined);
    if (node?.type !== 'command' && node?.type !== 'redirected_statement') return this.read(node);
    const redirects = this.children(node).filter(({ type }) => type.endsWith('_redirect'));
    const input = redirects.map((redirect) => this.#input(redirect)).findLast(Boolean) ?? given;
    const heredoc = redirects.find(({ type }) => type === 'heredoc_redirect');
    const code =
      node.type === 'command' ? this.#call(node, input) : this.#redirected(node.childForFieldName('body'), input);
    // The rest of a heredoc's first line is a part of the redirect.
    const pipeline = this.child(heredoc, 'pipeline');
    return pipeline ? this.#command(pipeline, code) : code;
  }

  /** In `a && b <<SQL` the grammar gives the redirect to the whole list. */
  #redirected(body: Maybe, input: Code | undefined): Code {
    if (body?.type !== 'list') return this.#command(body, input);
    const [first, last] = this.children(body);
    const span = this.span(body);
    const steps = [this.read(first), this.#command(last, input)];
    if (body.child(1)?.type === '&&') return { kind: 'sequence', span, steps };
    return this.operator(span, 'or', this.operator(span, 'status', ...steps.slice(0, 1)), ...steps.slice(1));
  }

  #call(node: Node, input: Code | undefined): Code {
    const span = this.span(node);
    const word = node.childForFieldName('name')?.firstNamedChild;
    const name = this.source(word);
    const what = LEAVES[name];
    if (what) return { kind: 'leave', span, what, value: undefined };
    const isPlain = word?.type === 'word';
    const args = this.#words([...(isPlain ? [] : [word]), ...node.childrenForFieldName('argument')]);
    if (input)
      args.push({ kind: 'record', span, isNamed: true, entries: [{ key: this.word(span, 'input'), value: input }] });
    const callee: Code = { kind: 'name', span, name: isPlain ? name.replace(/.*\//, '') : 'command' };
    return { kind: 'call', span, callee, args, head: this.head(span.start, span.end) };
  }

  #input(redirect: Node): Code | undefined {
    const span = this.span(redirect);
    if (redirect.type === 'herestring_redirect') return this.read(redirect.lastNamedChild);
    if (redirect.type === 'file_redirect') {
      if (!this.source(redirect).startsWith('<')) return undefined;
      const args = [this.field(redirect, 'destination')];
      return { kind: 'call', span, callee: { kind: 'name', span, name: 'cat' }, args, head: span };
    }
    const body = this.child(redirect, 'heredoc_body');
    if (!body) return undefined;
    const isQuoted = /['"\\]/.test(this.source(this.child(redirect, 'heredoc_start')));
    return this.text(
      span,
      body.startIndex,
      body.endIndex,
      isQuoted ? raw() : HEREDOC,
      isQuoted ? [] : this.#expansions(body),
    );
  }
}

function inSingleQuotes(text: string): string {
  return text.replaceAll("'", `'\\''`);
}
