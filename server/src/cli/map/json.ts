import type { Span } from '../../base/source';
import type { Failure } from '../../review/finding';
import type { MappedGroup, ProjectMap } from '../../review/map';
import { displayPath, locate, type Location } from '../report/reported';

export function mapAsJson({ groups, leftOut }: ProjectMap, failures: readonly Failure[]): string {
  /** One list over all groups, in which each entry has the number of its own. */
  const listed = (entriesOf: (group: MappedGroup) => object[]): object[] =>
    groups.flatMap((each, group) => entriesOf(each).map((entry) => ({ ...entry, group })));
  const map = {
    histories: listed(({ histories }) =>
      histories.map(({ path, tool, node, files }) => ({
        path: displayPath(path),
        tool,
        node,
        files: files.map((file) => displayPath(file.path)),
        includes: files.flatMap((file) =>
          file.includes.map((to) => ({ from: displayPath(file.path), file: displayPath(to) })),
        ),
      })),
    ),
    leftOut: leftOut.map(({ path, reason }) => ({ file: displayPath(path), reason })),
    nodes: listed(({ nodes }) =>
      nodes.map(({ name, version, tables, publications }) => ({
        name,
        version,
        tables: tables.map((table) => ({
          schema: table.schema,
          name: table.name,
          primaryKey: table.primaryKey,
          identity: table.identity,
          identityIndex: table.identityIndex,
          partitionOf: table.partitionOf,
          publications: table.publications,
          assumedPublished: table.isAssumedPublished,
          at: at(table.span),
        })),
        publications: publications.map((publication) => ({
          name: publication.name,
          actions: publication.actions,
          tables: publication.tables.map(({ schema, name: table, columns, filter }) => ({
            schema,
            name: table,
            columns,
            filter,
          })),
          complete: publication.isComplete,
          at: at(publication.span),
        })),
      })),
    ),
    streams: listed(({ streams }) =>
      streams.map(({ isEnabled, span, ...stream }) => ({ ...stream, enabled: isEnabled, at: at(span) })),
    ),
    unknowns: listed(({ unknowns }) => unknowns.map(({ span, ...unknown }) => ({ ...unknown, at: at(span) }))),
    failures: failures.map(({ path, message }) => ({ file: displayPath(path), message })),
  };
  return `${JSON.stringify(map, (_, value: unknown) => value ?? null, 2)}\n`;
}

const at = (span: Span | undefined): Location | undefined => span && locate(span);
