import type pg from 'pg';

export type Action = 'insert' | 'update' | 'delete';

interface Column {
  name: string;
  type: string;
  /** The type's own name and category, or those of a domain's base type. */
  base: string;
  category: string;
  isRequired: boolean;
  hasDefault: boolean;
  isSerial: boolean;
  isKey: boolean;
  /** The table and column that a foreign key refers to. */
  parent: [string, string] | null;
}

/** A table as the catalog has it now. */
export interface WrittenTable {
  oid: number;
  name: string;
  actions: Action[];
  columns: Column[];
  /** Its checks, row filters and partition bounds. */
  conditions: string[];
}

const TABLES = `
  WITH published AS (
    SELECT coalesce(pg_partition_root(c.oid)::oid, c.oid) AS oid, to_jsonb(t) ->> 'rowfilter' AS filter, a.action
    FROM pg_publication_tables t JOIN pg_publication p USING (pubname)
      JOIN pg_namespace n ON n.nspname = t.schemaname JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, t.tablename)
      LEFT JOIN LATERAL (VALUES ('insert', pubinsert), ('update', pubupdate), ('delete', pubdelete)) a (action, is_sent) ON is_sent)
  SELECT c.oid, c.oid::regclass::text AS name,
    array(SELECT DISTINCT action FROM published p WHERE p.oid = c.oid AND action IS NOT NULL) AS actions,
    array_remove(array(SELECT filter FROM published p WHERE p.oid = c.oid AND filter IS NOT NULL
      UNION SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c'
      UNION SELECT pg_get_partkeydef(parentrelid) || pg_get_expr(relpartbound, oid)
        FROM pg_partition_tree(c.oid) JOIN pg_class ON oid = relid WHERE level > 0 ORDER BY 1), NULL) AS conditions,
    (SELECT coalesce(json_agg(json_build_object(
        'name', quote_ident(attname), 'type', format_type(atttypid, atttypmod), 'base', b.typname, 'category', b.typcategory,
        'isRequired', attnotnull, 'hasDefault', atthasdef,
        'isSerial', attidentity <> '' OR EXISTS (SELECT FROM pg_attrdef
          WHERE (adrelid, adnum) = (attrelid, attnum) AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%'),
        'isKey', EXISTS (SELECT FROM pg_index
          WHERE indrelid = attrelid AND (indisprimary OR indisreplident) AND attnum = ANY (indkey)),
        'parent', (SELECT ARRAY[confrelid::regclass::text, quote_ident(f.attname)] FROM pg_constraint JOIN pg_attribute f
            ON f.attrelid = confrelid AND f.attnum = confkey[array_position(conkey, a.attnum)]
          WHERE conrelid = a.attrelid LIMIT 1)) ORDER BY attnum), '[]')
      FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid JOIN pg_type b ON b.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
      WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '') AS columns
  FROM pg_class c
  WHERE c.oid IN (SELECT oid FROM published UNION SELECT unnest($1::oid[]) UNION SELECT to_regclass(unnest($2::text[])))
    AND c.oid NOT IN (SELECT found FROM unnest($3::text[]) name, to_regclass(name) found WHERE found IS NOT NULL)
  ORDER BY c.oid`;

/** The published tables, with partitions under their root, and also those with these `oids` or `names`. */
export async function readTables(
  session: pg.Client,
  oids: readonly number[],
  names: readonly string[],
  except: readonly string[],
): Promise<WrittenTable[]> {
  return (await session.query({ name: 'tables', text: TABLES, values: [oids, names, except] })).rows;
}

type Flavour = 'plain' | 'long' | 'sparse' | 'literal';

/** One round of writes to a table. `next` gives a new number each time. */
export function writesTo(table: WrittenTable, actions: readonly Action[], next: () => number): string[] {
  const { name, columns, conditions } = table;
  const insert = (flavour: Flavour) => {
    const n = next();
    if (columns.length === 0) return `INSERT INTO ${name} DEFAULT VALUES`;
    const values = columns.map((column) => valueOf(table, column, n, flavour));
    return `INSERT INTO ${name} (${columns.map((column) => column.name).join(', ')}) VALUES (${values.join(', ')})`;
  };
  // Every other row stays as it is, so that no later write can cover up a difference.
  const someRow = (n: number) => `ctid = (SELECT ctid FROM (SELECT ctid FROM ${name} LIMIT 40) early
    WHERE (ctid::text::point)[1]::int % 2 = 0 ORDER BY md5(ctid::text || ${n}) LIMIT 1)`;
  // An update of one column leaves the long values of the others out of the change that is sent.
  const changeable = columns.filter(({ isKey, isSerial }) => !isKey && !isSerial);
  const update = (flavour: Flavour) => {
    const n = next();
    const column = changeable[scramble(n) % changeable.length];
    return column
      ? [`UPDATE ${name} SET ${column.name} = ${valueOf(table, column, n, flavour)} WHERE ${someRow(n)}`]
      : [];
  };
  const flavours: Flavour[] = ['plain', 'long', 'sparse', ...(conditions.length > 0 ? ['literal' as const] : [])];
  return [
    ...(actions.includes('insert') ? flavours.map(insert) : []),
    ...(actions.includes('update') ? flavours.flatMap(update) : []),
    ...(actions.includes('delete') ? [`DELETE FROM ${name} WHERE ${someRow(next())}`] : []),
  ];
}

/** A round takes a fixed count of numbers, so `n % length` alone could pick the same item each time. */
const scramble = (n: number) => Math.imul(n, 0x9e3779b1) >>> 8;

function valueOf({ conditions }: WrittenTable, column: Column, n: number, flavour: Flavour): string {
  const { name, type, isRequired, hasDefault, isSerial, isKey, parent } = column;
  if (isSerial) return 'DEFAULT';
  if (flavour === 'sparse' && !isKey && (hasDefault || !isRequired))
    return isRequired || (hasDefault && scramble(n) % 2) ? 'DEFAULT' : 'NULL';
  if (parent) return `(SELECT ${parent[1]} FROM ${parent[0]} ORDER BY md5(ctid::text || ${n}) LIMIT 1)`;

  // Only the values that a condition names may pass it, as with `region = 'eu'` or a list partition.
  const literals = conditions
    .filter((condition) => condition.split(/[\s(),:]+/).includes(name))
    .flatMap((condition) => condition.match(column.category === 'N' ? /\b\d+\b/g : /'(?:[^']|'')*'/g) ?? []);
  const wantsLiteral = flavour === 'literal' || (column.category !== 'N' && scramble(n + 1) % 2 === 0);
  const literal = wantsLiteral ? literals[scramble(n) % literals.length] : undefined;
  if (literal && column.category === 'N') return `(${literal} + ${scramble(n + 1) % 20})::${type}`;
  const value = literal ?? freshValue(column, n, flavour === 'long' && !isKey);
  return value === undefined ? 'DEFAULT' : `(${value})::${type}`;
}

function freshValue({ type, base, category, isKey }: Column, n: number, isLong: boolean): string | undefined {
  // 4,000 characters that do not compress are stored out of line, and are too many for a B-tree.
  const text = isLong
    ? `(SELECT string_agg(md5(${n} || '.' || i), '') FROM generate_series(1, 125) i)`
    : `'${n}'::text`;
  const byType: Record<string, string | undefined> = {
    int2: `${n % 32767}`,
    numeric: isKey ? `${n}` : `${n % 9} + 0.123456`,
    float4: `${n} / 7.0`,
    float8: `${n} / 7.0`,
    bytea: `convert_to(${text}, 'UTF8')`,
    uuid: `md5('${n}')`,
    // jsonb would reorder these keys, and refuse the escape.
    json: `'{"z":  "' || ${text} || '", "a": ${isLong ? '"\\u0000"' : '1'}}'`,
    jsonb: `jsonb_build_object('n', ${n}, 'text', ${text})`,
    xml: `'<n>' || ${text} || '</n>'`,
    point: `'(${n},1)'`,
    date: `date '2024-01-01' + ${isKey ? n : n % 700}`,
    int4range: `'[${n},${n}]'`,
    int8range: `'[${n},${n}]'`,
    tstzrange: `tstzrange(to_timestamp(${n}), to_timestamp(${n + 1}))`,
  };
  const byCategory: Record<string, string | undefined> = {
    N: `${n}`,
    S: text,
    B: `${scramble(n) % 2 === 0}`,
    D: `timestamptz '2024-01-01 00:00+00' + ${n} * interval '61.25 seconds'`,
    T: `${n} * interval '1 second'`,
    I: `inet '10.0.0.0' + ${n}`,
    E: `SELECT label FROM unnest(enum_range(NULL::${type})) label ORDER BY md5(label::text || ${n}) LIMIT 1`,
    A: /^_(int|text|varchar)/.test(base) ? `'{${n % 32767},NULL}'` : `'{}'`,
  };
  return byType[base] ?? byCategory[category];
}
