// The few forms of code that the evaluator follows. Each language's reader reduces its own syntax to these.
import type { Piece } from '../../../base/fragment';
import type { Span } from '../../../base/source';

export type { Language } from '../../tools/code/imports';

/** An expression or a statement. A name, list, record, member or default may also be the target of an assignment. */
export type Code = { readonly span: Span } & (
  | { kind: 'constant'; value: number | boolean | null }
  /** A string or a symbol. */
  | { kind: 'text'; parts: readonly (Piece | Code)[] }
  /** In Ruby and Elixir a bare name `mayCall` a method. */
  | { kind: 'name'; name: string; mayCall?: boolean }
  | { kind: 'list'; items: readonly Code[] }
  /** An entry without a key is spread. `isNamed` marks keyword arguments. */
  | { kind: 'record'; entries: readonly { key: Code | undefined; value: Code }[]; isNamed?: boolean }
  | { kind: 'spread'; value: Code; isNamed?: boolean }
  | { kind: 'default'; target: Code; value: Code }
  | { kind: 'member'; of: Code; key: string | Code }
  /** `head` is the part to underline: the call without its receiver and its block. */
  | { kind: 'call'; callee: Code; args: readonly Code[]; block?: Code; head: Span }
  /** `isMethod` marks a `def`, which has variables of its own and may have several clauses. */
  | { kind: 'function'; parameters: readonly Code[]; body: Code; isMethod?: boolean; isAsync?: boolean }
  | { kind: 'class'; name: string; bases: readonly Code[]; body: Code }
  | { kind: 'operator'; operator: string; operands: readonly Code[] }
  /** Without `declares`, a variable of an enclosing scope is set if there is one. */
  | { kind: 'assign'; target: Code; value: Code; declares: boolean }
  | { kind: 'if'; condition: Code; then: Code; otherwise: Code | undefined }
  /** Elixir's `case`, and a test of a pattern in general. */
  | { kind: 'matches'; pattern: Code; value: Code }
  /** Gives the list of its body's values. Without `over`, the number of rounds is unknown. */
  | { kind: 'loop'; target: Code | undefined; over: Code | undefined; body: Code; filter?: Code }
  | { kind: 'sequence'; steps: readonly Code[]; isScope?: boolean }
  /** A body whose errors are caught and not raised again. */
  | { kind: 'attempt'; body: Code }
  /** Python's `with`. */
  | { kind: 'within'; value: Code; target: Code | undefined; body: Code }
  | { kind: 'leave'; what: 'function' | 'loop' | 'round' | 'migration'; value: Code | undefined }
  | { kind: 'await'; value: Code }
  /** A whole module, or one of its names. */
  | { kind: 'import'; module: string; name: string | undefined }
  /** Makes the names of a module or class visible here. */
  | { kind: 'mixin'; value: Code }
  /** Its parts still run. */
  | { kind: 'unknown'; parts: readonly Code[] }
);

export type CodeOf<Kind extends Code['kind']> = Extract<Code, { kind: Kind }>;

/** The contents of a string in a file. */
export interface Literal {
  readonly span: Span;
  /** Where the string starts, which for a heredoc is on an earlier line. */
  readonly opening: number;
  /** Text as this string must spell it; undefined if it cannot. */
  readonly escape: (text: string) => string | undefined;
}

export interface CodeLayout {
  readonly literals: readonly Literal[];
  /** The comments that mention Replint, each with the code on its line or else below it. */
  readonly comments: readonly { span: Span; covers: readonly Span[] }[];
}

export interface ParsedCode extends CodeLayout {
  readonly body: Code;
  /** The first syntax error. */
  readonly error: Span | undefined;
}
