import { quoteLiteral } from '../../../server/src/postgres/quote';
import type { Dice } from './dice';
import { Names, PUBLICATIONS, SCHEMAS, SUBSCRIPTIONS, TABLES, VIEWS, type World } from './names';
import { publicationStatement, subscriptionStatement } from './replication-statements';
import { alterTable, createTable, indexStatement, otherDefinition, replicaIdentity } from './schema-statements';

/** The directive says that the subscriptions run on this very database. */
export const OPENING = `-- replint-node publisher\nDROP SCHEMA IF EXISTS ${SCHEMAS.join(', ')};\n`;

/** After this, Replint knows that none of the generator's names exists. */
export const CLEAN_SLATE = `DROP TABLE IF EXISTS ${[...TABLES, ...VIEWS].join(', ')};
DROP PUBLICATION IF EXISTS ${PUBLICATIONS.join(', ')};
${SUBSCRIPTIONS.map((name) => `DROP SUBSCRIPTION IF EXISTS ${name};`).join('\n')}
`;

/** Gives a history's statements one by one, each about what the server holds by then. */
export function generator(dice: Dice, length: number, conninfo: string): (world: World) => string | undefined {
  const subscriptions = dice.chance(0.25) ? 12 : 0;
  let made = 0;
  return (world) => {
    if (made++ === length) return undefined;
    const names = new Names(dice, world);
    const definition = () =>
      dice.weighted([
        [world.relations.length < 3 ? 30 : 4, () => createTable(names)],
        [11, () => alterTable(names)],
        [3, () => indexStatement(names)],
        [2.5, () => otherDefinition(names)],
        [9, () => publicationStatement(names)],
        [subscriptions, () => subscriptionStatement(names, conninfo)],
      ]);
    return dice.weighted([
      [17, definition],
      [
        1.5,
        () =>
          dice.pick([
            'BEGIN',
            'BEGIN',
            'COMMIT',
            'ROLLBACK',
            'SAVEPOINT a',
            'SAVEPOINT b',
            'ROLLBACK TO a',
            'RELEASE b',
          ]),
      ],
      [2, () => `DO $$ DECLARE n text; BEGIN ${steps(names, definition)} END $$`],
    ]);
  };
}

function steps(names: Names, definition: () => string): string {
  const { dice } = names;
  const [table, other] = [names.table(), names.table()];
  const publication = names.publication();
  const inCatalog = (name: string) => quoteLiteral(name.replaceAll('"', ''));
  const isNamed = `pubname = ${inCatalog(publication)}`;
  const isMember = `EXISTS (SELECT FROM pg_publication_tables WHERE ${isNamed} AND schemaname = ${inCatalog(table.schema)} AND tablename = ${inCatalog(table.name)})`;
  const each = `FOREACH n IN ARRAY ARRAY[${quoteLiteral(table.sql)}, ${quoteLiteral(other.sql)}] LOOP`;
  const add = `ALTER PUBLICATION ${publication} ADD TABLE`;
  const caught = dice.pick(['duplicate_object', "SQLSTATE '42710'", 'undefined_object OR duplicate_object', 'others']);
  return dice.weighted([
    [2, () => `${definition()}; ${definition()};`],
    [2, () => `EXECUTE ${quoteLiteral(definition())};`],
    [2, () => `IF NOT ${isMember} THEN ${add} ${table.sql}; END IF;`],
    [1, () => `IF ${isMember} THEN ALTER PUBLICATION ${publication} DROP TABLE ${table.sql}; END IF;`],
    [
      1,
      () =>
        `IF NOT EXISTS (SELECT FROM pg_publication WHERE ${isNamed}) THEN CREATE PUBLICATION ${publication}; END IF;`,
    ],
    [2, () => `${add} ${other.sql}; BEGIN ${add} ${table.sql}; EXCEPTION WHEN ${caught} THEN NULL; END;`],
    [2, () => `${publicationStatement(names)}; ${publicationStatement(names)}; EXCEPTION WHEN ${caught} THEN NULL;`],
    [1, () => `${each} EXECUTE format('${add} %s', n); END LOOP;`],
    [1, () => `${each} EXECUTE 'ALTER TABLE ' || n || ' ${replicaIdentity(names, table)}'; END LOOP;`],
  ]);
}
