import { plural } from '../../base/wording';
import { quoteName } from '../../postgres/quote';
import type { MappedGroup, MappedNode, MappedStream, ProjectMap } from '../../review/map';
import { describeIdentity, describeKey, describeReceiver, describeSender } from '../../review/map-wording';
import { displayPath } from '../report/reported';

// GitHub draws no diagram of more than 50,000 characters or 500 edges.
const MOST_TABLES = 12;
const MOST_EDGES = 100;

/** A flowchart with a box for each node and an arrow for each stream. */
export function mapAsMermaid({ groups }: ProjectMap): string {
  const replicating = groups.filter(({ streams }) => streams.length > 0);
  const shown = replicating.length > 0 ? replicating : groups;
  return `${['flowchart LR', ...shown.flatMap((group, at) => groupLines(group, `g${at}`))].join('\n')}\n`;
}

function groupLines({ key, histories, nodes, streams, unknowns }: MappedGroup, id: string): string[] {
  const nodeIds = new Map(nodes.map(({ name }, at) => [name, `${id}n${at}`]));
  const outside = new Map<string, string>();
  const endOf = (node: string | undefined, description: string): string => {
    const known = node === undefined ? outside.get(description) : nodeIds.get(node);
    if (known === undefined) outside.set(description, `${id}x${outside.size}`);
    return known ?? `${id}x${outside.size - 1}`;
  };
  const edges = streams.slice(0, MOST_EDGES).map((stream) => {
    const arrow =
      (stream.subscription ?? stream.connector) === undefined || stream.isEnabled === false ? '-.->' : '-->';
    return `${endOf(stream.from, describeSender(stream))} ${arrow}|${label(streamLines(stream))}| ${endOf(stream.to, describeReceiver(stream))}`;
  });
  const open = unknowns.filter(({ consequence }) => consequence !== undefined).length;
  const remarks = [
    ...(streams.length > MOST_EDGES ? [`${plural(streams.length - MOST_EDGES, 'stream')} not drawn`] : []),
    ...(open > 0 ? [`${plural(open, 'place')} not followed`] : []),
  ];
  const lines = [
    ...nodes.map((node, at) => `${id}n${at}[${label(nodeLines(node, streams))}]`),
    ...[...outside].map(([description, end]) => `${end}([${label([description])}])`),
    ...edges,
    ...(remarks.length > 0 ? [`${id}r>${label(remarks)}]`] : []),
  ];
  const title =
    histories.map(({ path, tool }) => displayPath(path) + (tool ? ` (${tool})` : '')).join(', ') || displayPath(key);
  return [`  subgraph ${id}[${label([title])}]`, ...lines.map((line) => `    ${line}`), '  end'];
}

/** The tables that streams carry come first. */
function nodeLines({ name, version, tables }: MappedNode, streams: readonly MappedStream[]): string[] {
  const carried = new Set(streams.flatMap((stream) => stream.tables));
  const ordered = tables.toSorted((a, b) => Number(carried.has(b.label)) - Number(carried.has(a.label)));
  const lines = ordered.map((table) => `${table.label}: ${describeKey(table)}, ${describeIdentity(table)}`);
  return [`${name}, PostgreSQL ${version}`, ...abridged(lines)];
}

function streamLines({ publications, subscription, tables }: MappedStream): string[] {
  const names = publications.map(quoteName).join(', ') || 'no known publication';
  return [subscription === undefined ? names : `${names} → ${quoteName(subscription)}`, ...abridged(tables)];
}

function abridged(tables: readonly string[]): string[] {
  const more = tables.length - MOST_TABLES;
  return more > 0 ? [...tables.slice(0, MOST_TABLES), `and ${plural(more, 'more table')}`] : [...tables];
}

/** Mermaid reads `#35;` as the character of that number, so no name can end the label or bring in markup. */
function label(lines: readonly string[]): string {
  const escape = (line: string): string =>
    line.replace(/[^\p{L}\p{N} _.,:/()→-]|:(?! )/gu, (char) => `#${char.codePointAt(0) ?? 0};`);
  return `"${lines.map(escape).join('<br>')}"`;
}
