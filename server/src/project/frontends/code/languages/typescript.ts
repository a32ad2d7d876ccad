import type { Span } from '../../../../base/source';
import type { Code } from '../syntax';
import { ANY_ESCAPE, anyOf, backslashed } from './quoting';
import { type Node, Reader } from './reader';

const SINGLE = backslashed(ANY_ESCAPE, anyOf("\\'"), 'escaped');
const DOUBLE = backslashed(ANY_ESCAPE, anyOf('\\"'), 'escaped');
const TEMPLATE = backslashed(ANY_ESCAPE, anyOf('\\`', '\\$(?=\\{)'), 'kept');
const OPERATORS: Record<string, string> = { '===': '==', '!==': '!=', '&&': 'and', '||': 'or', '!': 'not' };
const LEAVES = {
  return_statement: 'function',
  break_statement: 'loop',
  continue_statement: 'round',
  throw_statement: 'migration',
} as const;

/** Reads JavaScript too. */
export class TypeScriptReader extends Reader {
  protected reduce(node: Node, span: Span): Code | undefined {
    const { type } = node;
    switch (type) {
      case 'identifier':
      case 'this':
      case 'shorthand_property_identifier_pattern':
        return { kind: 'name', span, name: this.source(node) };
      case 'property_identifier':
      case 'private_property_identifier':
        return this.word(span);
      case 'string':
        return this.text(span, span.start + 1, span.end - 1, this.file.text[span.start] === '"' ? DOUBLE : SINGLE);
      case 'template_string':
        return this.text(span, span.start + 1, span.end - 1, TEMPLATE, this.insertions(node, 'template_substitution'));
      case 'number':
        return this.number(span);
      case 'true':
      case 'false':
        return { kind: 'constant', span, value: type === 'true' };
      case 'null':
      case 'undefined':
        return { kind: 'constant', span, value: null };
      case 'array':
      case 'array_pattern':
        return { kind: 'list', span, items: this.all(node) };
      case 'object':
      case 'object_pattern':
      case 'enum_body':
        return { kind: 'record', span, entries: this.children(node).map((child) => this.#entry(child)) };
      case 'spread_element':
      case 'rest_pattern':
        return { kind: 'spread', span, value: this.read(node.firstNamedChild) };
      case 'assignment_pattern':
        return { kind: 'default', span, target: this.field(node, 'left'), value: this.field(node, 'right') };
      case 'required_parameter':
      case 'optional_parameter': {
        const [target, value] = [this.field(node, 'pattern'), this.optional(node.childForFieldName('value'))];
        return value ? { kind: 'default', span, target, value } : target;
      }
      case 'member_expression':
        return { kind: 'member', span, of: this.field(node, 'object'), key: this.fieldSource(node, 'property') };
      case 'subscript_expression':
        return { kind: 'member', span, of: this.field(node, 'object'), key: this.field(node, 'index') };
      case 'call_expression':
      case 'new_expression':
        return this.#call(node, span);
      case 'await_expression':
      case 'yield_expression':
        return { kind: 'await', span, value: this.read(this.children(node)[0]) };
      case 'expression_statement':
      case 'parenthesized_expression':
      case 'as_expression':
      case 'satisfies_expression':
      case 'non_null_expression':
      case 'computed_property_name':
      case 'else_clause':
        return this.read(this.children(node)[0]);
      case 'arrow_function':
      case 'function_expression':
      case 'generator_function':
        return this.#function(node, span);
      case 'function_declaration':
      case 'method_definition': {
        const name = this.fieldSource(node, 'name');
        return this.declare(span, name, this.#function(node, span, name));
      }
      case 'variable_declarator':
      case 'public_field_definition':
      case 'enum_declaration':
        return this.#declaration(node, span);
      case 'class':
      case 'class_declaration':
      case 'abstract_class_declaration':
        return this.#class(node, span);
      case 'statement_block':
        return { kind: 'sequence', span, steps: this.#hoisted(node), isScope: true };
      case 'lexical_declaration':
      case 'variable_declaration':
      case 'sequence_expression':
      case 'class_body':
        return this.sequence(node);
      case 'assignment_expression':
      case 'augmented_assignment_expression':
        return this.#assignment(node, span);
      case 'update_expression': {
        const target = this.field(node, 'argument');
        const step = this.fieldSource(node, 'operator').charAt(0);
        const value = this.operator(span, step, target, { kind: 'constant', span, value: 1 });
        return { kind: 'assign', span, target, value, declares: false };
      }
      case 'binary_expression':
      case 'unary_expression': {
        const operator = this.fieldSource(node, 'operator');
        return this.operator(span, OPERATORS[operator] ?? operator, ...this.all(node));
      }
      case 'if_statement':
      case 'ternary_expression': {
        const [condition, then] = [this.field(node, 'condition'), this.field(node, 'consequence')];
        return { kind: 'if', span, condition, then, otherwise: this.optional(node.childForFieldName('alternative')) };
      }
      case 'switch_statement':
        return this.#switch(node, span);
      case 'for_in_statement': {
        const right = this.field(node, 'right');
        const over = this.fieldSource(node, 'operator') === 'in' ? this.operator(span, 'keys', right) : right;
        return { kind: 'loop', span, target: this.field(node, 'left'), over, body: this.field(node, 'body') };
      }
      case 'for_statement':
        return this.#countingLoop(node, span);
      case 'while_statement':
      case 'do_statement':
        return { kind: 'loop', span, target: undefined, over: undefined, body: this.field(node, 'body') };
      case 'try_statement': {
        const body = this.field(node, 'body');
        const handler = this.fieldSource(node, 'handler');
        const swallows = handler !== '' && !/\bthrow\b|reject\(|\.exit\(/.test(handler);
        const steps = [swallows ? { kind: 'attempt' as const, span, body } : body];
        return { kind: 'sequence', span, steps: [...steps, ...this.all(node.childForFieldName('finalizer'))] };
      }
      case 'return_statement':
      case 'break_statement':
      case 'continue_statement':
      case 'throw_statement':
        return { kind: 'leave', span, what: LEAVES[type], value: this.optional(this.children(node)[0]) };
      case 'import_statement':
        return { kind: 'sequence', span, steps: this.#imports(node, span) };
      case 'export_statement':
        return this.#export(node, span);
      case 'interface_declaration':
      case 'type_alias_declaration':
        return { kind: 'unknown', span, parts: [] };
      case 'regex':
        return this.operator(span, 'pattern', this.word({ ...span, start: span.start + 1 }));
      default:
        return undefined;
    }
  }

  protected override sequence(node: Node): Code {
    return { kind: 'sequence', span: this.span(node), steps: this.#hoisted(node) };
  }

  /** A function may be called above its declaration. */
  #hoisted(node: Node): Code[] {
    const isFunction = (child: Node): number => Number(child.type === 'function_declaration');
    return this.children(node)
      .sort((first, second) => isFunction(second) - isFunction(first))
      .map((child) => this.read(child));
  }

  #entry(node: Node): { key: Code | undefined; value: Code } {
    const span = this.span(node);
    switch (node.type) {
      case 'pair':
      case 'pair_pattern':
        return { key: this.field(node, 'key'), value: this.#valueOf(this.fieldSource(node, 'key'), node, 'value') };
      case 'enum_assignment':
        return { key: this.field(node, 'name'), value: this.field(node, 'value') };
      case 'method_definition':
        return { key: this.field(node, 'name'), value: this.#function(node, span, this.fieldSource(node, 'name')) };
      case 'object_assignment_pattern': {
        const [target, value] = [this.field(node, 'left'), this.field(node, 'right')];
        return { key: this.word(target.span), value: { kind: 'default', span, target, value } };
      }
      case 'spread_element':
      case 'rest_pattern':
        return { key: undefined, value: this.read(node.firstNamedChild) };
      default:
        return { key: this.word(span), value: { kind: 'name', span, name: this.source(node) } };
    }
  }

  /** A down part never counts, and is half of most files. */
  #valueOf(name: string, node: Node, field: string): Code {
    return /^(?:(?:module\.)?exports\.)?down$/.test(name) ? this.read(undefined) : this.field(node, field);
  }

  #function(node: Node, span: Span, name = ''): Code {
    const single = node.childForFieldName('parameter');
    const parameters = single ? [this.read(single)] : this.all(node.childForFieldName('parameters'));
    const value = this.#valueOf(name, node, 'body');
    const steps: Code[] = [value, { kind: 'constant', span, value: null }];
    const body: Code = value.kind === 'sequence' ? { kind: 'sequence', span, steps } : value;
    const isAsync = /^(?:(?:public|private|protected|static)\s+)*async\b/.test(
      this.file.text.slice(span.start, span.start + 30),
    );
    return { kind: 'function', span, parameters, body, isAsync };
  }

  #call(node: Node, span: Span): Code {
    const target = node.childForFieldName('function') ?? node.childForFieldName('constructor');
    const list = node.childForFieldName('arguments');
    const args = list?.type === 'template_string' ? this.#taggedTemplate(list) : this.all(list);
    const callee = this.read(target);
    const [module] = args;
    if (callee.kind === 'name' && callee.name === 'require' && module?.kind === 'text' && module.parts.length === 1)
      return { kind: 'import', span, module: this.source(list?.firstNamedChild).slice(1, -1), name: undefined };
    const nameLength = callee.kind === 'member' && typeof callee.key === 'string' ? callee.key.length : undefined;
    const start = nameLength === undefined ? span.start : callee.span.end - nameLength;
    return { kind: 'call', span, callee, args, head: this.head(start, span.end) };
  }

  /** A tag gets the list of the template's parts, and then its values. */
  #taggedTemplate(node: Node): Code[] {
    const span = this.span(node);
    const inserted = this.insertions(node, 'template_substitution');
    const starts = [span.start + 1, ...inserted.map((each) => each.node.endIndex)];
    const items = starts.map((start, at) =>
      this.text(span, start, inserted[at]?.node.startIndex ?? span.end - 1, TEMPLATE),
    );
    return [{ kind: 'list', span, items }, ...inserted.map((each) => ({ ...each.value, span: this.span(each.node) }))];
  }

  #declaration(node: Node, span: Span): Code | undefined {
    const name = this.fieldSource(node, 'name');
    const field = node.type === 'enum_declaration' ? 'body' : 'value';
    const hasValue = node.childForFieldName(field) !== null;
    // db-migrate's template declares `Promise`, and fills it in `setup`.
    if (!hasValue && name === 'Promise') return undefined;
    const value: Code = hasValue ? this.#valueOf(name, node, field) : { kind: 'constant', span, value: null };
    if (node.type !== 'variable_declarator') return this.declare(span, name, value);
    return { kind: 'assign', span, target: this.field(node, 'name'), value, declares: true };
  }

  #assignment(node: Node, span: Span): Code {
    const target = this.field(node, 'left');
    const right = this.#valueOf(this.fieldSource(node, 'left'), node, 'right');
    const operator = this.fieldSource(node, 'operator').slice(0, -1);
    const value = operator ? this.operator(span, OPERATORS[operator] ?? operator, target, right) : right;
    return { kind: 'assign', span, target, value, declares: false };
  }

  #class(node: Node, span: Span): Code {
    const name = this.fieldSource(node, 'name');
    const base = this.child(this.child(node, 'class_heritage'), 'extends_clause');
    const bases = base ? [this.field(base, 'value')] : [];
    return this.declare(span, name, { kind: 'class', span, name, bases, body: this.field(node, 'body') });
  }

  #switch(node: Node, span: Span): Code {
    const subject = this.field(node, 'value');
    const cases = this.children(node.childForFieldName('body')).map((arm) => ({
      value: this.optional(arm.childForFieldName('value')),
      steps: arm.childrenForFieldName('body').map((step) => this.read(step)),
    }));
    const arms = cases.map(({ value }, at) => {
      const following = cases.slice(at);
      const last = following.findIndex(({ steps }) => steps.some(endsArm));
      const steps = following.slice(0, last < 0 ? undefined : last + 1).flatMap((arm) => arm.steps.map(withoutBreak));
      const body: Code = { kind: 'sequence', span, steps };
      return { condition: value && this.operator(span, '==', subject, value), body };
    });
    return this.choose(
      span,
      arms.sort((first, second) => Number(!first.condition) - Number(!second.condition)),
    );
  }

  /** Follows `for (let i = a; i < b; i++)`. */
  #countingLoop(node: Node, span: Span): Code {
    const body = this.field(node, 'body');
    const start = this.field(node, 'initializer');
    const first = start.kind === 'sequence' ? start.steps[0] : start;
    const test = this.field(node, 'condition');
    const [counter, limit] = test.kind === 'operator' && /^<=?$/.test(test.operator) ? test.operands : [];
    const countsUp = /^(?:\+\+\w+|\w+\s*(?:\+\+|\+=\s*1))$/.test(this.fieldSource(node, 'increment'));
    const isCounted = test.kind === 'operator' && limit && counter?.kind === 'name' && countsUp;
    if (first?.kind !== 'assign') return { kind: 'loop', span, target: undefined, over: undefined, body };
    const over = isCounted ? this.operator(span, test.operator === '<' ? '...' : '..', first.value, limit) : undefined;
    return { kind: 'loop', span, target: first.target, over, body };
  }

  #imports(node: Node, span: Span): Code[] {
    const required = this.child(node, 'import_require_clause');
    const module = this.fieldSource(required ?? node, 'source').slice(1, -1);
    const bind = (local: string, name?: string): Code =>
      this.declare(span, local, { kind: 'import', span, module, name });
    if (required) return [bind(this.source(required.firstNamedChild))];
    return this.children(this.child(node, 'import_clause')).flatMap((clause) => {
      if (clause.type === 'identifier') return bind(this.source(clause), 'default');
      if (clause.type === 'namespace_import') return bind(this.source(clause.firstNamedChild));
      return this.children(clause).map((item) => {
        const name = this.fieldSource(item, 'name');
        return bind(this.fieldSource(item, 'alias') || name, name);
      });
    });
  }

  /** Every name of a module counts as exported, so only new names need anything done. */
  #export(node: Node, span: Span): Code {
    const declaration = node.childForFieldName('declaration');
    const isDefault = /^export\s*(?:default\b|=)/.test(this.file.text.slice(span.start, span.start + 20));
    if (isDefault) return this.declare(span, 'default', this.read(declaration ?? this.children(node).at(-1)));
    if (declaration) return this.read(declaration);
    const module = this.fieldSource(node, 'source').slice(1, -1);
    const clause = this.child(node, 'export_clause');
    if (!clause) return { kind: 'mixin', span, value: { kind: 'import', span, module, name: undefined } };
    const steps = this.children(clause).map((item) => {
      const name = this.fieldSource(item, 'name');
      const value: Code = module ? { kind: 'import', span, module, name } : { kind: 'name', span, name };
      return this.declare(span, this.fieldSource(item, 'alias') || name, value);
    });
    return { kind: 'sequence', span, steps };
  }
}

function endsArm(step: Code): boolean {
  return step.kind === 'leave' || (step.kind === 'sequence' && step.steps.some(endsArm));
}

function withoutBreak(step: Code): Code {
  if (step.kind === 'sequence') return { ...step, steps: step.steps.map(withoutBreak) };
  return step.kind === 'leave' && step.what === 'loop' ? { kind: 'constant', span: step.span, value: null } : step;
}
