import { groupBy } from '../../../base/collections';
import { byName } from '../../../project/tools/order';
import type { Session } from '../../connection/session';
import * as QUERIES from './queries';
import type { CatalogRows, ColumnRow, ConstraintRow, PublicationRow, PublicationTableRow, RelationRow } from './rows';
import { PulledSchema } from './schema';
import { schemaScript } from './script';

/** One row filter as a script of its own, whose last statement adds the table to the publication. */
export interface FilterScript {
  readonly publication: string;
  readonly table: { readonly schema: string; readonly name: string };
  readonly sql: string;
}

const NOTHING_ELSE = {
  schemas: [],
  indexes: [],
  inheritance: [],
  foreignKeys: [],
  triggers: [],
  routineBodies: [],
  supports: [],
  dependencies: [],
  subscriptions: [],
  pickedUp: [],
} satisfies Partial<CatalogRows>;

/** Pulls only the tables that have row filters, with the columns and checks that bound what a filter can meet. */
export async function pullFilters(session: Session): Promise<FilterScript[]> {
  const { version } = session;
  const members = await session.query<PublicationTableRow>(
    `SELECT * FROM (${QUERIES.publicationTables(version)}) AS member WHERE "filterSql" <> ''`,
  );
  if (members.length === 0) return [];
  const ofTables = <Row extends object>(query: string, oidColumn: string): Promise<Row[]> =>
    session.query<Row>(`SELECT * FROM (${query}) AS part WHERE ${oidColumn} = ANY ($1)`, [
      members.map(({ relation }) => relation),
    ]);
  const relations = await ofTables<RelationRow>(QUERIES.RELATIONS, 'oid');
  const columns = groupBy(await ofTables<ColumnRow>(QUERIES.COLUMNS, 'relation'), ({ relation }) => relation);
  const constraints = groupBy(
    await ofTables<ConstraintRow>(QUERIES.CONSTRAINTS, 'relation'),
    ({ relation }) => relation,
  );
  const publications = await session.query<PublicationRow>(QUERIES.publications(version));
  const membersByTable = groupBy(members, ({ relation }) => relation);

  const scripts = relations.flatMap((relation) =>
    (membersByTable.get(relation.oid) ?? []).flatMap((member) => {
      const publication = publications.find(({ oid }) => oid === member.publication);
      if (!publication) return [];
      const schema = new PulledSchema({
        ...NOTHING_ELSE,
        version,
        relations: [{ ...relation, identity: 'd' }],
        columns: columns.get(relation.oid) ?? [],
        constraints: constraints.get(relation.oid) ?? [],
        publications: [publication],
        publicationTables: [member],
      });
      const table = { schema: relation.schema, name: relation.name };
      return { publication: publication.name, table, sql: schemaScript(schema).trimEnd() };
    }),
  );
  return scripts.sort((a, b) => byName(a.publication, b.publication));
}
