import { appendTo, groupBy } from '../base/collections';
import { textOf } from '../base/source';
import type { Execution, Reference, Table } from '../catalog/model/objects';
import { quoteName, quoteQualified } from '../postgres/quote';
import { eventsOf } from '../replication/history-queries';
import type { Topology } from '../replication/topology';
import { dollarTagAt, isName, isSymbol, isWord, tokenize } from '../sql/lexer';
import { hasPlaceholder } from '../sql/placeholders';

// A fix's SQL is first written with the names of the model, as in `public.tags` or `"${schema}".tags`. The files may
// leave the schema to their tool, or fill it in from a variable, so it is then given the names that they use.

type TableReference = Reference & { kind: 'table' };

/** Where SQL is to run: beside an execution in a file, or else in a session of its own. */
export interface Destination {
  readonly node: string;
  readonly beside?: Execution;
  /** Inside a DO block, where psql fills in no variable. */
  readonly isInBlock?: boolean;
}

/** Undefined where a name cannot be written there, as that of an index which the server names after a variable. */
export function withWrittenNames(topology: Topology, sql: string, destination: Destination): string | undefined {
  const written = respelled(topology, sql, destination);
  const { histories } = topology.deployment.plan;
  const isFilledByTool = (placeholder: string): boolean =>
    histories.some(({ scripts }) => scripts.some(({ file }) => file.text.includes(placeholder)));
  return (written.match(/\$\{[^}\s]*\}/g) ?? []).every(isFilledByTool) ? written : undefined;
}

/** A table's schema for SQL that runs in a session of its own; undefined if the files leave it to the search path. */
export function givenSchemaOf(topology: Topology, node: string, { schema, name }: Table): string | undefined {
  const { tables, pathChanges } = topology.derive(indexNames);
  const references = tables.get(keyOf(node, schema.name, name));
  const isLeftOpen = references?.every((each) => schemaIn(each) === undefined) && !pathChanges.has(node);
  return isLeftOpen && schema.name === 'public' ? undefined : schema.name;
}

function respelled(topology: Topology, sql: string, destination: Destination): string {
  const { tables, placeholders } = topology.derive(indexNames);
  const tokens = tokenize(sql);
  let [result, done] = ['', 0];
  for (const [at, token] of tokens.entries()) {
    if (token.start < done) continue;
    const last = isName(token) && isSymbol(tokens[at + 1], '.') ? tokens[at + 2] : undefined;
    const references = last && tables.get(keyOf(destination.node, token.value, last.value));
    const tag = isWord(tokens[at - 1], 'do') ? dollarTagAt(sql, token.start) : undefined;
    let text: string | undefined;
    if (references) text = tableName(topology, references, destination);
    else if (tag) text = tag + respelled(topology, token.value, { ...destination, isInBlock: true }) + tag;
    else if (token.kind === 'quoted') text = placeholders.get(token.value)?.flatMap(spellingFor(destination))[0];
    if (text === undefined) continue;
    result += sql.slice(done, token.start) + text;
    done = references ? last.end : token.end;
  }
  return result + sql.slice(done);
}

function tableName(topology: Topology, all: readonly TableReference[], destination: Destination): string | undefined {
  const { node, beside } = destination;
  const table = all.at(-1)?.object;
  if (!table) return undefined;
  const renamed = eventsOf(topology, table, 'table-renamed').at(-1)?.site.execution.order ?? -1;
  const references = all.filter(({ execution }) => execution.order > renamed);
  const nearby = references.filter((each) => beside && meansTheSameAt(topology, each, beside));
  const hasVariable = hasPlaceholder(`${table.schema.name} ${table.name}`);
  const [spelling] = [...nearby, ...(hasVariable ? references : [])].flatMap(spellingFor(destination));
  // RENAME TO gives no schema, so that comes from the former name.
  const [former] = all
    .filter((each) => hasVariable && schemaIn(each) === table.schema.name)
    .flatMap(spellingFor(destination));
  const dot = tokenize(former ?? '').findLast((token) => isSymbol(token, '.'));
  if (spelling === undefined && former && dot) return former.slice(0, dot.end) + quoteName(table.name);
  return spelling ?? quoteQualified(givenSchemaOf(topology, node, table), table.name);
}

/** A name without a schema holds for as long as the search path does. */
function meansTheSameAt(topology: Topology, reference: TableReference, place: Execution): boolean {
  const { execution } = reference;
  const { file } = place.outermost.span;
  if (reference.name.span.file !== file || execution.outermost.span.file !== file) return false;
  if (schemaIn(reference) !== undefined) return true;
  // A routine can have a path of its own, and CREATE SCHEMA sets one for its elements.
  if (['calls', 'create-schema'].includes(execution.outermost.command.kind)) return false;
  const [from, to] = [Math.min(execution.order, place.order), Math.max(execution.order, place.order)];
  return !topology
    .derive(indexNames)
    .pathChanges.get(place.node)
    ?.some((change) => {
      const { order, outermost, transaction, statement } = change;
      const isLasting = statement.command.kind === 'search-path' && statement.command.scope === 'session';
      const hasEnded = !isLasting && (transaction === execution.transaction) !== (transaction === place.transaction);
      return outermost.span.file === file && (hasEnded || (from < order && order <= to));
    });
}

/** The text of a reference as a list of at most one: none where the destination would read it otherwise. */
function spellingFor({ isInBlock }: Destination): (reference: Reference) => string[] {
  return (reference) => {
    const { name, execution } = reference;
    // What EXECUTE was given is spelled for a string, or is a variable of the block.
    if (execution.statement.isDynamic) return [quoteQualified(schemaIn(reference), name.name)];
    const text = textOf(name.span);
    return isInBlock && tokenize(text).some((token) => isSymbol(token, ':')) ? [] : [text];
  };
}

function schemaIn({ name }: Reference): string | undefined {
  return 'schema' in name && typeof name.schema === 'string' ? name.schema : undefined;
}

function keyOf(node: string, schema: string, name: string): string {
  return `${node} ${quoteName(schema)}.${name}`;
}

interface NameIndex {
  /** By today's name. */
  readonly tables: ReadonlyMap<string, readonly TableReference[]>;
  /** The references to other objects whose name holds a placeholder, by that name. */
  readonly placeholders: ReadonlyMap<string, readonly Reference[]>;
  /** By node. */
  readonly pathChanges: ReadonlyMap<string, readonly Execution[]>;
}

function indexNames({ deployment: { references, executions } }: Topology): NameIndex {
  const tables = new Map<string, TableReference[]>();
  const placeholders = new Map<string, Reference[]>();
  for (const reference of references) {
    const { name, execution } = reference;
    if (reference.kind !== 'table') {
      if (hasPlaceholder(name.name)) appendTo(placeholders, name.name, reference);
    } else if (!reference.object.isDropped) {
      appendTo(tables, keyOf(execution.node, reference.object.schema.name, reference.object.name), reference);
    }
  }
  return { tables, placeholders, pathChanges: groupBy(executions.filter(changesPath), ({ node }) => node) };
}

function changesPath({ statement: { command, text } }: Execution): boolean {
  return command.kind === 'search-path' || (command.kind === 'calls' && /search_path/i.test(text));
}
