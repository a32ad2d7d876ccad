import type { Cluster } from './postgres';

export const SECTIONS = ['types', 'functions', 'operators', 'casts', 'collations'] as const;

const HELPERS = `
  CREATE FUNCTION pg_temp.type_name(id oid) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce((SELECT typname || '[]' FROM pg_type WHERE typarray = nullif(id, 0)), (SELECT typname FROM pg_type WHERE oid = id))
  $$;
  -- record_eq() finds an equality operator just as the apply worker does.
  CREATE FUNCTION pg_temp.has_equality(type name) RETURNS boolean LANGUAGE plpgsql AS $$
  BEGIN
    EXECUTE format('SELECT record_eq(ROW(NULL::pg_catalog.%1$I), ROW(NULL::pg_catalog.%1$I))', type);
    RETURN true;
  EXCEPTION WHEN undefined_function THEN
    RETURN false;
  END $$;
  CREATE FUNCTION pg_temp.flag(letter text, holds boolean) RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN holds THEN letter ELSE '' END
  $$;
  CREATE FUNCTION pg_temp.traits(p pg_proc) RETURNS text LANGUAGE sql AS $$
    SELECT concat(pg_temp.flag('m', p.provolatile <> 'i'), pg_temp.flag('a', p.prokind = 'a'),
      pg_temp.flag('w', p.prokind = 'w'), pg_temp.flag('s', p.proretset), pg_temp.flag('n', NOT p.proisstrict))
  $$;`;

// The fields of each entry are those that server/src/catalog/expressions/builtins.ts decodes.
const QUERIES: Record<(typeof SECTIONS)[number], string> = {
  types: `
    SELECT typname AS name, concat_ws('|', format_type(t.oid, NULL), typcategory, concat(
        pg_temp.flag('p', typispreferred), pg_temp.flag('c', typcollation <> 0),
        pg_temp.flag('e', CASE WHEN typtype <> 'p' THEN pg_temp.has_equality(typname) END),
        pg_temp.flag('r', typtype = 'r'), pg_temp.flag('m', typtype = 'm')),
      pg_temp.type_name((SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)))) AS entry
    FROM pg_type t
    WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype <> 'c' AND pg_temp.type_name(t.oid) NOT LIKE '%[]'`,
  functions: `
    SELECT proname AS name, rtrim(concat_ws('|',
      coalesce((SELECT string_agg(pg_temp.type_name(type), ',' ORDER BY place)
                FROM unnest(proargtypes) WITH ORDINALITY AS argument (type, place)), ''),
      pg_temp.type_name(prorettype), pg_temp.traits(p), coalesce(nullif(pronargdefaults, 0)::text, ''),
      pg_temp.type_name(provariadic)), '|') AS entry
    FROM pg_proc p WHERE pronamespace = 'pg_catalog'::regnamespace`,
  operators: `
    SELECT oprname AS name, rtrim(concat_ws('|', concat_ws(',', pg_temp.type_name(oprleft), pg_temp.type_name(oprright)),
      pg_temp.type_name(oprresult), pg_temp.traits(p)), '|') AS entry
    FROM pg_operator JOIN pg_proc p ON p.oid = oprcode WHERE oprnamespace = 'pg_catalog'::regnamespace`,
  casts: `
    SELECT pg_temp.type_name(castsource) AS name, rtrim(concat_ws('|', pg_temp.type_name(casttarget), castcontext,
      castmethod, pg_temp.flag('m', provolatile <> 'i')), '|') AS entry
    FROM pg_cast LEFT JOIN pg_proc p ON p.oid = castfunc`,
  // The others come from the operating system when initdb runs.
  collations: `SELECT collname AS name, collprovider::text AS entry FROM pg_collation WHERE oid < 10000 OR collname = 'ucs_basic'`,
};

export type Builtins = Record<(typeof SECTIONS)[number], { name: string; entry: string }[]>;

/** One server's built-in objects, encoded as in builtins.generated.json. */
export async function readBuiltins(cluster: Cluster): Promise<Builtins> {
  const sections = [];
  for (const section of SECTIONS) {
    sections.push([section, await cluster.query(`${HELPERS} ${QUERIES[section]} ORDER BY 1, 2`)]);
  }
  return Object.fromEntries(sections);
}
