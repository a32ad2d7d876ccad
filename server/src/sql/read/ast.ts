import { hasSqlDetails, type Node, parseSync, type RangeVar, type TypeName as TypeNameNode } from 'libpg-query';
import { checkStatementSize, tooDeep } from '../../base/limits';
import type { QualifiedName } from '../command';
import type { TypeName } from '../expression';
import type { Tokens } from './tokens';

export interface ParseError {
  error: string;
  /** The error's place in UTF-16 units; undefined where the grammar names none. */
  offset: number | undefined;
}

/** The syntax tree of the text's first statement. */
export function parseTree(text: string): { node: Node | undefined } | ParseError {
  checkStatementSize(text);
  try {
    return { node: parseSync(text).stmts?.[0]?.stmt };
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    if (!hasSqlDetails(error)) return { error: (error as Error).message, offset: undefined };
    if (/^(stack depth limit|memory exhausted)/.test(error.message)) throw tooDeep();
    const codePoints = error.sqlDetails?.cursorPosition ?? 0;
    const offset = Array.from(text.slice(0, codePoints * 2))
      .slice(0, codePoints)
      .join('').length;
    return { error: error.message, offset: codePoints > 0 ? offset : undefined };
  }
}

type NodeType = Node extends infer Each ? (Each extends unknown ? keyof Each : never) : never;
type Body<Type extends NodeType> = Extract<Node, Record<Type, unknown>>[Type];

/** The node's fields if it has this type. */
export function as<Type extends NodeType>(node: Node | undefined, type: Type): Body<Type> | undefined {
  return (node as Partial<Record<Type, Body<Type>>> | undefined)?.[type];
}

/** The fields of those nodes that have this type. */
export function each<Type extends NodeType>(nodes: Node[] | undefined, type: Type): Body<Type>[] {
  const bodies: Body<Type>[] = [];
  for (const node of nodes ?? []) {
    const body = as(node, type);
    if (body) bodies.push(body);
  }
  return bodies;
}

export function strings(nodes: Node[] | undefined): string[] {
  return each(nodes, 'String').map(({ sval }) => sval ?? '');
}

export function dotted(nodes: Node[] | undefined): { schema: string | undefined; name: string } {
  const parts = strings(nodes);
  return { schema: parts.at(-2), name: parts.at(-1) ?? '' };
}

export function readRelation(relation: RangeVar | undefined, tokens: Tokens): QualifiedName {
  const first = tokens.atByte(relation?.location);
  return {
    schema: relation?.schemaname,
    name: relation?.relname ?? '',
    span: tokens.span(first, tokens.endOfName(first)),
  };
}

export function readType(type: TypeNameNode | undefined, tokens: Tokens): TypeName {
  const first = tokens.atByte(type?.location);
  const { schema, name } = dotted(type?.names);
  return {
    schema,
    name,
    modifiers: each(type?.typmods, 'A_Const')
      .filter(({ ival }) => ival)
      .map(({ ival }) => ival?.ival ?? 0),
    isArray: type?.arrayBounds !== undefined,
    span: tokens.span(first, endOfType(first, tokens)),
  };
}

export const INTERVAL_WORDS = ['year', 'month', 'day', 'hour', 'minute', 'second', 'to'];

/** The last token of the type that starts here, as in `timestamp(3) with time zone[]`. */
export function endOfType(first: number, tokens: Tokens): number {
  const isInterval = tokens.isWord(first, 'interval');
  for (let last = tokens.endOfName(first); ;) {
    const next = last + 1;
    if (tokens.isSymbol(next, ',')) return last;
    if (tokens.isSymbol(next, '(') || tokens.isSymbol(next, '[')) last = tokens.closing(next);
    else if (tokens.isWord(next, 'with', 'without') && tokens.isWord(next + 1, 'time')) last += 3;
    else if (tokens.isWord(next, 'precision', 'varying', 'character', 'char', 'array')) last = next;
    else if (isInterval && tokens.isWord(next, ...INTERVAL_WORDS)) last = next;
    else return last;
  }
}

/** Visits each node of a type at any depth, without recursion, since a query may nest very deep. */
export function findAll<Type extends NodeType>(root: unknown, type: Type): Body<Type>[] {
  const found: Body<Type>[] = [];
  const queue = [root];
  for (const value of queue) {
    const body = as(value as Node, type);
    if (body) found.push(body);
    for (const child of Object.values(value as object)) if (typeof child === 'object' && child) queue.push(child);
  }
  return found;
}
