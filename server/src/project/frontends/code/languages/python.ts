import type { Span } from '../../../../base/source';
import type { Code } from '../syntax';
import { anyOf, backslashed, PYTHON_ESCAPE, type Quoting, raw } from './quoting';
import { type Node, Reader } from './reader';

const LEAVES = {
  return_statement: 'function',
  break_statement: 'loop',
  continue_statement: 'round',
  raise_statement: 'migration',
} as const;
const OPERATORS: Record<string, string> = { is: '==', 'is not': '!=' };

export class PythonReader extends Reader {
  protected reduce(node: Node, span: Span): Code | undefined {
    const { type } = node;
    switch (type) {
      case 'identifier':
        return { kind: 'name', span, name: this.source(node) };
      case 'string':
        return this.#string(node, span);
      case 'concatenated_string':
        return {
          kind: 'text',
          span,
          parts: this.all(node).flatMap((part) => (part.kind === 'text' ? part.parts : [])),
        };
      case 'integer':
      case 'float':
        return this.number(span);
      case 'true':
      case 'false':
        return { kind: 'constant', span, value: type === 'true' };
      case 'none':
        return { kind: 'constant', span, value: null };
      case 'list':
      case 'tuple':
      case 'set':
      case 'expression_list':
      case 'pattern_list':
      case 'tuple_pattern':
      case 'list_pattern':
      case 'pair':
        return { kind: 'list', span, items: this.all(node) };
      case 'dictionary':
        return { kind: 'record', span, entries: this.children(node).map((child) => this.#entry(child)) };
      case 'list_splat':
      case 'list_splat_pattern':
      case 'dictionary_splat_pattern':
        return { kind: 'spread', span, value: this.read(node.firstNamedChild), isNamed: type.startsWith('dict') };
      case 'default_parameter':
      case 'typed_default_parameter':
        return { kind: 'default', span, target: this.field(node, 'name'), value: this.field(node, 'value') };
      case 'attribute':
        return { kind: 'member', span, of: this.field(node, 'object'), key: this.fieldSource(node, 'attribute') };
      case 'subscript':
        return { kind: 'member', span, of: this.field(node, 'value'), key: this.field(node, 'subscript') };
      case 'call':
        return this.#call(node, span);
      case 'expression_statement':
      case 'parenthesized_expression':
      case 'typed_parameter':
      case 'as_pattern_target':
      case 'await':
        return this.read(this.children(node)[0]);
      case 'decorated_definition':
        return this.field(node, 'definition');
      case 'lambda':
      case 'function_definition':
        return this.#function(node, span);
      case 'class_definition': {
        const name = this.fieldSource(node, 'name');
        const bases = this.all(node.childForFieldName('superclasses'));
        return this.declare(span, name, { kind: 'class', span, name, bases, body: this.field(node, 'body') });
      }
      case 'block':
        return this.sequence(node);
      case 'assignment':
      case 'augmented_assignment': {
        const [target, right] = [this.field(node, 'left'), this.field(node, 'right')];
        const operator = this.fieldSource(node, 'operator').slice(0, -1);
        const value = operator ? this.operator(span, operator, target, right) : right;
        return { kind: 'assign', span, target, value, declares: true };
      }
      case 'binary_operator':
      case 'boolean_operator':
      case 'unary_operator':
        return this.operator(span, this.fieldSource(node, 'operator'), ...this.all(node));
      case 'not_operator':
        return this.operator(span, 'not', ...this.all(node));
      case 'comparison_operator': {
        const operator = this.fieldSource(node, 'operators').replace(/\s+/, ' ');
        const operands = this.all(node);
        if (operands.length !== 2) return undefined;
        if (operator === 'not in') return this.operator(span, 'not', this.operator(span, 'in', ...operands));
        return this.operator(span, OPERATORS[operator] ?? operator, ...operands);
      }
      case 'conditional_expression': {
        const [then, condition, otherwise] = this.all(node);
        return then && condition && { kind: 'if', span, condition, then, otherwise };
      }
      case 'if_statement':
        return this.choose(
          span,
          [node, ...node.childrenForFieldName('alternative')].map((arm) => ({
            condition: this.optional(arm?.childForFieldName('condition')),
            body: this.read(arm?.childForFieldName('consequence') ?? arm?.childForFieldName('body')),
          })),
        );
      case 'for_statement':
        return this.#loop(node, span, this.field(node, 'body'));
      case 'while_statement':
      case 'case_clause':
        return { kind: 'loop', span, target: undefined, over: undefined, body: this.read(node.lastNamedChild) };
      case 'list_comprehension':
      case 'set_comprehension':
      case 'generator_expression':
      case 'dictionary_comprehension':
        return this.#comprehension(node, span);
      case 'with_statement':
        return this.children(this.child(node, 'with_clause')).reduceRight(
          (body, item) => this.#within(item, span, body),
          this.field(node, 'body'),
        );
      case 'try_statement': {
        const body = this.field(node, 'body');
        const [, ...clauses] = this.children(node);
        const swallows = clauses.some((each) => each.type === 'except_clause' && !/\braise\b/.test(this.source(each)));
        const rest = clauses.filter((each) => each.type !== 'except_clause').flatMap((each) => this.all(each));
        return { kind: 'sequence', span, steps: [swallows ? { kind: 'attempt', span, body } : body, ...rest] };
      }
      case 'return_statement':
      case 'break_statement':
      case 'continue_statement':
      case 'raise_statement':
        return { kind: 'leave', span, what: LEAVES[type], value: this.optional(this.children(node)[0]) };
      case 'import_statement':
      case 'import_from_statement':
        return { kind: 'sequence', span, steps: this.#imports(node, span) };
      default:
        return undefined;
    }
  }

  #string(node: Node, span: Span): Code {
    const [opening = '', prefix = '', quote = '"'] = /^(\w*)('''|"""|'|")/.exec(this.source(node)) ?? [];
    const isFormat = /f/i.test(prefix);
    const inserted = isFormat ? this.insertions(node, 'interpolation') : [];
    const quoting = quotingOf(quote, /r/i.test(prefix), isFormat);
    return this.text(span, span.start + opening.length, span.end - quote.length, quoting, inserted);
  }

  #entry(node: Node): { key: Code | undefined; value: Code } {
    if (node.type === 'dictionary_splat') return { key: undefined, value: this.read(node.firstNamedChild) };
    const name = node.childForFieldName('name');
    return { key: name ? this.word(this.span(name)) : this.field(node, 'key'), value: this.field(node, 'value') };
  }

  #call(node: Node, span: Span): Code {
    const callee = this.field(node, 'function');
    const list = node.childForFieldName('arguments');
    const given = list?.type === 'generator_expression' ? [list] : this.children(list);
    const isNamed = ({ type }: Node): boolean => type === 'keyword_argument' || type === 'dictionary_splat';
    const args = given.filter((each) => !isNamed(each)).map((each) => this.read(each));
    const entries = given.filter(isNamed).map((each) => this.#entry(each));
    if (entries.length > 0) args.push({ kind: 'record', span, entries, isNamed: true });
    return { kind: 'call', span, callee, args, head: this.head(span.start, span.end) };
  }

  #function(node: Node, span: Span): Code {
    const name = this.fieldSource(node, 'name');
    const parameters = this.all(node.childForFieldName('parameters')).filter(({ kind }) => kind !== 'unknown');
    if (!name) return { kind: 'function', span, parameters, body: this.field(node, 'body') };
    const steps = name === 'downgrade' ? [] : [this.field(node, 'body')];
    const body: Code = { kind: 'sequence', span, steps: [...steps, { kind: 'constant', span, value: null }] };
    return this.declare(span, name, { kind: 'function', span, parameters, body });
  }

  #loop(node: Node, span: Span, body: Code, filter?: Code): Code {
    const over = this.operator(span, 'iterate', this.field(node, 'right'));
    return { kind: 'loop', span, target: this.field(node, 'left'), over, body, filter };
  }

  #comprehension(node: Node, span: Span): Code {
    const [element, ...clauses] = this.children(node);
    let code = this.read(element);
    let filter: Code | undefined;
    let isNested = false;
    for (const clause of clauses.reverse()) {
      if (clause.type === 'if_clause') {
        const test = this.read(clause.firstNamedChild);
        filter = filter ? this.operator(span, 'and', test, filter) : test;
        continue;
      }
      code = this.#loop(clause, span, code, filter);
      if (isNested) code = this.operator(span, 'flatten', code);
      [filter, isNested] = [undefined, true];
    }
    return node.type === 'dictionary_comprehension' ? this.operator(span, 'record', code) : code;
  }

  #within(item: Node, span: Span, body: Code): Code {
    const value = item.childForFieldName('value');
    if (value?.type !== 'as_pattern') return { kind: 'within', span, value: this.read(value), target: undefined, body };
    return { kind: 'within', span, value: this.read(value.firstNamedChild), target: this.field(value, 'alias'), body };
  }

  #imports(node: Node, span: Span): Code[] {
    const from = this.fieldSource(node, 'module_name');
    if (this.child(node, 'wildcard_import'))
      return [{ kind: 'mixin', span, value: { kind: 'import', span, module: from, name: undefined } }];
    return node.childrenForFieldName('name').map((item) => {
      const alias = item ? this.fieldSource(item, 'alias') : '';
      const name = item && alias ? this.fieldSource(item, 'name') : this.source(item);
      if (from) return this.declare(span, alias || name, { kind: 'import', span, module: from, name });
      const module = alias ? name : name.replace(/\..*/, '');
      return this.declare(span, alias || module, { kind: 'import', span, module, name: undefined });
    });
  }
}

function quotingOf(quote: string, isRaw: boolean, isFormat: boolean): Quoting {
  const mark = quote.charAt(0);
  const plain = isRaw
    ? raw(quote.length === 1 ? new RegExp(`[${mark}\\r\\n]`) : new RegExp(`${quote}|${mark}$`))
    : backslashed(
        PYTHON_ESCAPE,
        quote.length === 1 ? anyOf(`\\${mark}`) : anyOf('\\', `${mark}(?=${mark}|$)`),
        quote.length === 1 ? 'escaped' : 'kept',
      );
  if (!isFormat) return plain;
  return {
    sequences: new RegExp(['\\{\\{', '\\}\\}', ...(plain.sequences ? [plain.sequences.source] : [])].join('|'), 'g'),
    escape: (text) => plain.escape(text)?.replace(/[{}]/g, '$&$&'),
  };
}
