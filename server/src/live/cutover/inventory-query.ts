import { IS_USER_SCHEMA } from '../audit/pull/queries';
import { inExtensionSql } from './reading';

/** An object of a database's schema, or a part of one. */
export interface InventoryRow {
  readonly kind: string;
  /** The object, or the one of which it is a part. An extension has no schema. */
  readonly whole: 'extension' | 'type' | 'function' | 'table' | 'view' | 'materialized view';
  readonly schema: string | null;
  readonly name: string;
  /** A part's name, or a function's arguments. */
  readonly part: string | null;
  /** What a namesake must share. Every version writes it alike. */
  readonly shape: string;
  /** What makes it the same under another name. */
  readonly essence: string | null;
  /** It comes with something else that is listed, or is out of use. */
  readonly isImplied: boolean;
  readonly createSql: string | null;
  /** Set where it exists and does not work. */
  readonly mendSql: string | null;
}

/** A kind of object. Each field but `kind` is SQL. `c` is the relation, `n` the schema. */
interface Kind {
  readonly kind: string;
  readonly from: string;
  readonly where?: string;
  readonly whole?: string;
  readonly schema?: string;
  readonly name?: string;
  /** Within a kind, what was made earlier is listed first, since later objects may need it. */
  readonly oid?: string;
  readonly part?: string;
  readonly shape?: string;
  readonly essence?: string;
  readonly isImplied?: string;
  readonly create?: string;
  readonly mend?: string;
}

const RELATIONS = 'pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace';
const OF_RELATION = {
  whole: `CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' ELSE 'table' END`,
  name: 'c.relname',
};
const IN_EXTENSION = inExtensionSql('pg_class', 'c.oid');
const IS_TABLE = `c.relkind IN ('r', 'p', 'f')`;

const columnsSql = (numbers: string): string =>
  `ARRAY(SELECT attname FROM unnest(${numbers}) WITH ORDINALITY AS key (number, place)
    LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = number ORDER BY place)::text`;

const EXTENSION: Kind = {
  kind: 'extension',
  from: 'pg_extension e JOIN pg_namespace home ON home.oid = extnamespace',
  whole: `'extension'`,
  schema: 'NULL',
  name: 'extname',
  oid: 'e.oid',
  create: `concat(CASE WHEN nspname !~ '^(pg_.*|public)$' THEN format(E'CREATE SCHEMA IF NOT EXISTS %I;\\n', nspname) END,
    format('CREATE EXTENSION IF NOT EXISTS %I WITH SCHEMA %I;', extname, nspname))`,
};

const TYPE: Kind = {
  kind: 'type',
  from: 'pg_type t JOIN pg_namespace n ON n.oid = typnamespace',
  where: `(typtype IN ('e', 'd', 'r') OR typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c'))`,
  whole: `'type'`,
  name: 'typname',
  oid: 't.oid',
  isImplied: inExtensionSql('pg_type', 't.oid'),
};

const ENUM_LABEL: Kind = {
  ...TYPE,
  kind: 'label',
  from: `${TYPE.from} JOIN pg_enum ON enumtypid = t.oid`,
  part: 'quote_literal(enumlabel)',
};

// A function that runs as its owner, or has grants of its own, would be open to all if it were only created.
const FUNCTION: Kind = {
  kind: 'function',
  from: 'pg_proc p JOIN pg_namespace n ON n.oid = pronamespace',
  whole: `'function'`,
  name: 'proname',
  oid: 'p.oid',
  part: 'oidvectortypes(proargtypes)',
  isImplied: `p.oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype IN ('e', 'i'))`,
  create: `CASE WHEN prokind <> 'a' AND NOT prosecdef AND proacl IS NULL
    THEN E'SET check_function_bodies = off;\\n' || rtrim(pg_get_functiondef(p.oid), E'\\n') || ';' END`,
};

// The subscriber may divide a table into other partitions.
const TABLE: Kind = {
  ...OF_RELATION,
  kind: 'table',
  from: RELATIONS,
  where: IS_TABLE,
  isImplied: `${IN_EXTENSION} OR c.relispartition`,
};

const COLUMN: Kind = {
  ...TABLE,
  kind: 'column',
  from: `${RELATIONS} JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped`,
  part: 'quote_ident(attname)',
};

const DEFAULT: Kind = {
  ...COLUMN,
  kind: 'the default of column',
  where: `${IS_TABLE} AND (atthasdef OR attidentity <> '')`,
  create: `(SELECT format('ALTER TABLE %s ALTER %I SET DEFAULT %s;', c.oid::regclass, attname, pg_get_expr(adbin, adrelid))
    FROM pg_attrdef WHERE adrelid = c.oid AND adnum = attnum AND attgenerated = '' AND pg_get_expr(adbin, adrelid) !~ 'nextval')`,
};

const NOT_NULL: Kind = {
  ...COLUMN,
  kind: 'NOT NULL on column',
  where: `${IS_TABLE} AND attnotnull`,
  create: `format('ALTER TABLE %s ALTER %I SET NOT NULL;', c.oid::regclass, attname)`,
};

const VIEW: Kind = {
  ...OF_RELATION,
  kind: 'view',
  from: RELATIONS,
  where: `c.relkind IN ('v', 'm')`,
  isImplied: IN_EXTENSION,
  create: `format('CREATE %sVIEW %s%s AS%s%s;', CASE c.relkind WHEN 'm' THEN 'MATERIALIZED ' END, c.oid::regclass,
    ' WITH (' || array_to_string(c.reloptions, ', ') || ')', rtrim(pg_get_viewdef(c.oid), ';'),
    CASE WHEN NOT c.relispopulated THEN ' WITH NO DATA' END)`,
};

const INDEX: Kind = {
  ...OF_RELATION,
  kind: 'index',
  from: `${RELATIONS} JOIN pg_index i ON indrelid = c.oid JOIN pg_class own ON own.oid = indexrelid`,
  oid: 'own.oid',
  part: 'quote_ident(own.relname)',
  shape: `concat(indisunique, indpred IS NULL, (SELECT amname FROM pg_am WHERE oid = own.relam), ${columnsSql('indkey::int2[]')})`,
  essence: `indisunique || substring(pg_get_indexdef(own.oid) FROM ' USING .*')`,
  isImplied: `${IN_EXTENSION} OR own.relispartition OR NOT indisvalid
    OR own.oid IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u', 'x'))`,
  create: `replace(pg_get_indexdef(own.oid), ' ON ONLY ', ' ON ') || ';'`,
  mend: `CASE WHEN NOT indisvalid THEN format('REINDEX INDEX %s;', own.oid::regclass) END`,
};

const KEY: Kind = {
  ...OF_RELATION,
  kind: 'constraint',
  from: `${RELATIONS} JOIN pg_constraint k ON conrelid = c.oid`,
  where: `contype IN ('p', 'u', 'x', 'c')`,
  oid: 'k.oid',
  part: 'quote_ident(conname)',
  shape: `concat(contype, confrelid::regclass, ${columnsSql('conkey')})`,
  essence: `regexp_replace(pg_get_constraintdef(k.oid), ' NOT VALID$', '')`,
  isImplied: `${IN_EXTENSION} OR conparentid <> 0 OR NOT conislocal`,
  create: `format('ALTER TABLE %s ADD CONSTRAINT %I %s;', c.oid::regclass, conname, pg_get_constraintdef(k.oid))`,
};

const FOREIGN_KEY: Kind = { ...KEY, where: `contype = 'f'` };

const TRIGGER: Kind = {
  ...OF_RELATION,
  kind: 'trigger',
  from: `${RELATIONS} JOIN pg_trigger g ON tgrelid = c.oid`,
  where: 'NOT tgisinternal',
  oid: 'g.oid',
  part: 'quote_ident(tgname)',
  shape: 'concat(tgtype, tgfoid::regproc)',
  essence: 'concat(tgtype, tgfoid::regproc, md5(tgargs), tgqual IS NULL)',
  isImplied: `${IN_EXTENSION} OR tgparentid <> 0 OR tgenabled IN ('D', 'R')`,
  create: `pg_get_triggerdef(g.oid) || ';'`,
  mend: `CASE WHEN tgenabled IN ('D', 'R') THEN format('ALTER TABLE %s ENABLE %sTRIGGER %I;', c.oid::regclass,
    CASE tgenabled WHEN 'R' THEN 'ALWAYS ' END, tgname) END`,
};

const POLICY: Kind = {
  ...OF_RELATION,
  kind: 'policy',
  from: `${RELATIONS} JOIN pg_policy ON polrelid = c.oid`,
  part: 'quote_ident(polname)',
  isImplied: IN_EXTENSION,
};

const ROW_SECURITY: Kind = { ...POLICY, kind: 'row security', from: RELATIONS, where: 'c.relrowsecurity', part: `''` };

const KINDS = [
  EXTENSION,
  TYPE,
  ENUM_LABEL,
  TABLE,
  FUNCTION,
  COLUMN,
  DEFAULT,
  NOT_NULL,
  KEY,
  VIEW,
  INDEX,
  FOREIGN_KEY,
  TRIGGER,
  POLICY,
  ROW_SECURITY,
];

/** Every object, in an order in which they can be made. Only the publisher is asked for the SQL that makes them. */
export function inventorySql(withCreate: boolean): string {
  const parts = KINDS.map((each, rank) => {
    const {
      kind,
      from,
      where = 'true',
      whole,
      schema = 'n.nspname',
      name,
      oid = 'c.oid',
      part = 'NULL',
      shape = `''`,
    } = each;
    const { essence = 'NULL', isImplied = 'false', create = 'NULL', mend = 'NULL' } = each;
    return `SELECT ${rank} AS rank, ${oid} AS oid, '${kind}' AS kind, ${whole ?? ''} AS whole, ${schema}::text AS schema,
      ${name ?? ''}::text AS name, ${part}::text AS part, (${shape})::text AS shape, (${essence})::text AS essence,
      ${isImplied} AS "isImplied", ${withCreate ? `CASE WHEN NOT (${isImplied}) THEN ${create} END` : 'NULL'}::text AS "createSql",
      ${mend}::text AS "mendSql"
      FROM ${from} WHERE ${where}${each === EXTENSION ? '' : ` AND ${IS_USER_SCHEMA}`}`;
  });
  return `${parts.join(' UNION ALL ')} ORDER BY rank, oid`;
}
