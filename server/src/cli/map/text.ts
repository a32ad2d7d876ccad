import { styleText } from 'node:util';
import { pathWithin } from '../../base/paths';
import { printable } from '../../base/printable';
import { ACTIONS } from '../../postgres/options';
import { quoteName } from '../../postgres/quote';
import type { MappedGroup, MappedHistory, MappedNode, MappedStream, MappedTable, ProjectMap } from '../../review/map';
import {
  describeHistory,
  describeIdentity,
  describeKey,
  describeMember,
  describeReceiver,
  describeSender,
} from '../../review/map-wording';
import { displayPath, locate } from '../report/reported';

export function mapAsText({ groups, leftOut }: ProjectMap): string {
  const omitted = section(
    'Left out',
    leftOut.map(({ path, reason }) => `${displayPath(path)}: ${reason}`),
  );
  return `${[...groups.flatMap(sectionsOf), ...omitted].join('\n\n')}\n`;
}

/** A heading with its lines; nothing without them. */
function section(heading: string, lines: readonly string[]): string[] {
  if (lines.length === 0) return [];
  return [[styleText('bold', printable(heading)), ...lines.map((line) => `  ${printable(line)}`)].join('\n')];
}

function sectionsOf({ histories, nodes, streams, unknowns }: MappedGroup): string[] {
  const notFollowed = unknowns.flatMap(({ what, consequence, remedy, span }) => {
    const { file, line, column } = locate(span);
    return [`${file}:${line}:${column}: ${what}`, ...(consequence ? [`  ${consequence} ${remedy}`] : [])];
  });
  return [
    ...histories.flatMap((history) =>
      section(`History ${displayPath(history.path)}: ${describeHistory(history)}`, filesOf(history)),
    ),
    ...nodes.flatMap((node) => section(`Node ${node.name}, PostgreSQL ${node.version}`, nodeLines(node))),
    ...section('Streams', streams.map(streamLine)),
    ...section('Not followed', notFollowed),
  ];
}

function filesOf({ path: folder, files }: MappedHistory): string[] {
  const { length } = String(files.length);
  return files.flatMap(({ path, includes }, at) => [
    `${String(at + 1).padStart(length)}. ${path === folder ? displayPath(path) : pathWithin(folder, path)}`,
    ...includes.map((included) => `${' '.repeat(length)}  includes ${displayPath(included)}`),
  ]);
}

function nodeLines({ tables, publications }: MappedNode): string[] {
  const lines = [
    ...tables.map((table) => `table ${table.label}: ${factsOf(table).join(', ')}`),
    ...publications.flatMap(({ name, actions, tables: members, isComplete }) => [
      `publication ${quoteName(name)}${actions.length < ACTIONS.length ? ` (${actions.join(', ') || 'no known action'})` : ''}`,
      ...members.map((member) => `  ${member.label} ${describeMember(member)}`.trimEnd()),
      ...(isComplete ? [] : ['  perhaps tables that the files do not show']),
    ]),
  ];
  return lines.length > 0 ? lines : ['no table'];
}

function factsOf(table: MappedTable): string[] {
  return [
    describeKey(table),
    describeIdentity(table),
    ...(table.partitionOf === undefined ? [] : [`partition of ${table.partitionOf}`]),
    ...(table.span ? [] : ['not created in the files']),
    ...(table.isAssumedPublished ? ['published outside the files'] : []),
  ];
}

function streamLine(stream: MappedStream): string {
  const { subscription, isEnabled, publications, tables } = stream;
  const via = [
    ...publications.map((name) => `publication ${quoteName(name)}`),
    ...(subscription === undefined ? [] : [`subscription ${quoteName(subscription)}`]),
    ...(isEnabled === false ? ['disabled'] : []),
  ];
  const route = via.length > 0 ? ` (${via.join(', ')})` : '';
  return `${describeSender(stream)} -> ${describeReceiver(stream)}${route}: ${tables.join(', ') || 'no known table'}`;
}
