// A Liquibase changelog in XML, YAML or JSON, as one kind of tree that knows its places.
import { parseXml, XmlElement, XmlText } from '@rgrove/parse-xml';
import type { Node as YamlNode, Scalar } from 'yaml';
import { isMap, isScalar, isSeq, parseDocument } from 'yaml';
import type { Piece } from '../../base/fragment';
import type { SourceFile, Span } from '../../base/source';

export interface ChangelogNode {
  readonly name: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
  readonly children: readonly ChangelogNode[];
  readonly span: Span;
  /** Its first line, or its name. */
  readonly head: Span;
  /** The SQL of a `sql` change. */
  readonly text: readonly Piece[];
}

interface Tree {
  nodes: ChangelogNode[];
  error: Span | undefined;
  literals: { span: Span; opening: number; escape: (text: string) => string | undefined }[];
}

const trees = new WeakMap<SourceFile, Tree>();

export function isChangelog(path: string, text: string): boolean {
  return /\.(?:xml|ya?ml|json)$/i.test(path) && text.includes('databaseChangeLog');
}

function treeOf(file: SourceFile): Tree {
  let tree = trees.get(file);
  if (tree) return tree;
  trees.set(file, (tree = { nodes: [], error: undefined, literals: [] }));
  if (isChangelog(file.path, file.text)) (/\.xml$/i.test(file.path) ? readXml : readYaml)(file, tree);
  return tree;
}

/** What stands directly in `databaseChangeLog`. */
export function changelogNodes(file: SourceFile): readonly ChangelogNode[] {
  return treeOf(file).nodes;
}

export function changelogError(file: SourceFile): Span | undefined {
  return treeOf(file).error;
}

/** The place of the first changeset, in a changelog that does more than name SQL files. Infinity in any other. */
export function ownChangesStart(nodes: readonly ChangelogNode[]): number {
  const changes = nodes
    .filter(({ name }) => name === 'changeSet')
    .flatMap(({ children }) => children.flatMap((child) => (child.name === 'changes' ? child.children : child)));
  const hasOwn = changes.some(
    ({ name }) => !/^(?:sqlFile|rollback|comment|preConditions|validCheckSum|tagDatabase)$/.test(name),
  );
  return hasOwn ? nodes.findIndex(({ name }) => name === 'changeSet') : Infinity;
}

/** Its strings, and its comments that mention Replint with the element that each stands above. */
export function changelogLayout(
  file: SourceFile,
): Pick<Tree, 'literals'> & { comments: { span: Span; covers: Span[] }[] } {
  const { nodes, literals } = treeOf(file);
  const flat = (node: ChangelogNode): ChangelogNode[] => [node, ...node.children.flatMap(flat)];
  const comments = [...file.text.matchAll(/<!--\s*replint-[^]*?-->|#[ \t]*replint-.*/gi)].map(({ index, 0: text }) => {
    const { start, end } = file.lineSpan(file.positionAt(index).line);
    const isTrailing = file.text.slice(start, index).trim() !== '';
    const next = file.lineSpan(file.positionAt(index + text.length).line + 1);
    const [below] = nodes.flatMap(flat).filter(({ span }) => span.start > index);
    const strings = literals
      .filter(({ opening }) => opening >= next.start && opening <= next.end)
      .map(({ span }) => span);
    const covers = isTrailing
      ? [{ file, start, end }]
      : strings.length > 0
        ? [next, ...strings]
        : below
          ? [below.span]
          : [];
    return { span: { file, start: index, end: index + text.length }, covers };
  });
  return { literals, comments };
}

const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };
const escapeXml = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function readXml(file: SourceFile, tree: Tree): void {
  const piecesOf = (text: XmlText, opening: number): Piece[] => {
    const isData = file.text.startsWith('<![CDATA[', text.start);
    const span = { file, start: text.start + (isData ? 9 : 0), end: text.end - (isData ? 3 : 0) };
    tree.literals.push({
      span,
      opening,
      escape: isData ? (added) => (added.includes(']]>') ? undefined : added) : escapeXml,
    });
    return [...file.text.slice(span.start, span.end).matchAll(isData ? /[^]+/g : /&(#x?)?(\w+);|[^&]+|&/g)].map(
      ({ index, 0: written, 1: base, 2: name }) => ({
        text:
          name === undefined
            ? written
            : base
              ? String.fromCodePoint(parseInt(name, base === '#' ? 10 : 16))
              : (ENTITIES[name] ?? written),
        place: { file, start: span.start + index, end: span.start + index + written.length },
      }),
    );
  };
  const nodeOf = ({ name: qualified, attributes, children, start, end }: XmlElement): ChangelogNode => {
    const name = qualified.replace(/.*:/, '');
    const firstLine = /^[^>\r\n]*>?/.exec(file.text.slice(start, start + 200))?.[0] ?? '';
    return {
      name,
      attributes,
      children: children.filter((child) => child instanceof XmlElement).map(nodeOf),
      span: { file, start, end },
      head: { file, start, end: start + firstLine.length },
      text: name === 'sql' ? children.flatMap((child) => (child instanceof XmlText ? piecesOf(child, start) : [])) : [],
    };
  };
  try {
    const { root } = parseXml(file.text, {
      ignoreUndefinedEntities: true,
      includeOffsets: true,
      preserveCdata: true,
      preserveComments: true,
    });
    tree.nodes.push(...(root ? nodeOf(root).children : []));
  } catch (error) {
    tree.error = file.lineSpan(error instanceof Error && 'line' in error ? Number(error.line) - 1 : 0);
  }
}

function readYaml(file: SourceFile, tree: Tree): void {
  const spanOf = ({ range }: YamlNode): Span => ({ file, start: range?.[0] ?? 0, end: range?.[1] ?? 0 });
  const nodesOf = (holder: unknown): ChangelogNode[] => {
    if (isSeq(holder)) return holder.items.flatMap(nodesOf);
    return (isMap(holder) ? holder.items : []).flatMap(({ key, value }) => {
      const name = String(key);
      const sql = name === 'sql' ? (isMap(value) ? value.get('sql', true) : value) : undefined;
      // A list of preconditions has its own attributes as items.
      const maps = isSeq(value) ? value.items.filter(isMap) : isMap(value) ? [value] : [];
      if (!isScalar(key) || (maps.length === 0 && !isScalar(sql))) return [];
      const scalars = maps.flatMap(({ items }) => items.filter((pair) => isScalar(pair.value)));
      return {
        name,
        attributes: Object.fromEntries(scalars.map((pair) => [String(pair.key), String(pair.value)])),
        children: name === 'sql' ? [] : nodesOf(value),
        span: { ...spanOf(key), end: spanOf(value as YamlNode).end },
        head: spanOf(key),
        text: isScalar(sql) ? scalarPieces(sql, spanOf(sql), tree) : [],
      };
    });
  };
  const { contents, errors } = parseDocument(file.text, { uniqueKeys: false, schema: 'failsafe' });
  const [error] = errors;
  tree.error = error && { file, start: error.pos[0], end: error.pos[1] };
  tree.nodes.push(...nodesOf(contents).flatMap(({ children }) => children));
}

/** Finds each word of a scalar's value in its source, which folds lines and escapes quotes. */
function scalarPieces({ value, type }: Scalar, whole: Span, { literals }: Tree): Piece[] {
  const { file, end } = whole;
  const isBlock = type === 'BLOCK_LITERAL' || type === 'BLOCK_FOLDED';
  const start = isBlock
    ? file.lineSpan(file.positionAt(whole.start).line + 1).start
    : whole.start + (type === 'PLAIN' ? 0 : 1);
  const escape = (text: string): string | undefined => {
    const line = text.replace(/\s*\n\s*/g, ' ');
    if (type === 'QUOTE_DOUBLE') return JSON.stringify(line).slice(1, -1);
    return type === 'QUOTE_SINGLE'
      ? line.replaceAll("'", "''")
      : !isBlock && /: | #|[,[\]{}]/.test(line)
        ? undefined
        : line;
  };
  literals.push({ span: { file, start, end }, opening: whole.start, escape });
  let at =
    start + (/^\s*/.exec(file.text.slice(start, end))?.[0].length ?? 0) - (/^\s*/.exec(String(value))?.[0].length ?? 0);
  return [...String(value).matchAll(/[^\s'"\\]+|\s+|[^]/g)].map(({ 0: text }) => {
    const isSpace = text.trim() === '';
    const written = isSpace
      ? /^(?:\s|\\[nrt])*/.exec(file.text.slice(at, Math.min(end, at + 200)))?.[0]
      : [escape(text) ?? text, text].find((each) => file.text.startsWith(each, at));
    const place = { file, start: at, end: (at = Math.min(end, at + (written ?? text).length)) };
    return { text, place, isFilling: written === undefined };
  });
}
