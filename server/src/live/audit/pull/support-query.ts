import { FIRST_USER_OID, IS_USER_SCHEMA } from './queries';

/** A kind of object that tables can depend on. Each part is SQL over the catalog row `o` and its schema `n`. */
interface Support {
  readonly catalog: string;
  /** The column that holds its schema, if it has one. */
  readonly schema?: string;
  readonly where?: string;
  readonly definition: string;
  /** The keys of what the definition mentions. Without it, those that `pg_depend` has. */
  readonly needs?: string;
  readonly isWanted?: boolean;
}

const keys = (catalog: string, oids: string): string => `ARRAY(SELECT '${catalog}:' || unnest(${oids}))`;
const collate = (collation: string, type: string): string =>
  `coalesce(' COLLATE ' || nullif(${collation}, (SELECT typcollation FROM pg_type WHERE oid = ${type}))::regcollation, '')`;

const NOTHING = `'{}'::text[]`;

const EXTENSION: Support = {
  catalog: 'pg_extension',
  definition: `format('CREATE EXTENSION IF NOT EXISTS %I WITH SCHEMA %s;', o.extname, o.extnamespace::regnamespace)`,
};

// The column with the locale has had three names.
const COLLATION: Support = {
  catalog: 'pg_collation',
  schema: 'collnamespace',
  definition: `format('CREATE COLLATION %I.%I (%s%s);', n.nspname, o.collname,
    CASE o.collprovider
      WHEN 'c' THEN format('lc_collate = %L, lc_ctype = %L', o.collcollate, o.collctype)
      ELSE format('provider = %s, locale = %L', CASE o.collprovider WHEN 'b' THEN 'builtin' ELSE 'icu' END,
        coalesce(to_jsonb(o) ->> 'colllocale', to_jsonb(o) ->> 'colliculocale', o.collcollate::text))
    END,
    CASE WHEN NOT o.collisdeterministic THEN ', deterministic = false' END)`,
};

const SEARCH_CONFIGURATION: Support = {
  catalog: 'pg_ts_config',
  schema: 'cfgnamespace',
  definition: `format('CREATE TEXT SEARCH CONFIGURATION %I.%I (PARSER = pg_catalog.default);', n.nspname, o.cfgname)`,
  needs: NOTHING,
};

const SEARCH_DICTIONARY: Support = {
  catalog: 'pg_ts_dict',
  schema: 'dictnamespace',
  definition: `format('CREATE TEXT SEARCH DICTIONARY %I.%I (TEMPLATE = pg_catalog.simple);', n.nspname, o.dictname)`,
  needs: NOTHING,
};

const TYPE = { catalog: 'pg_type', schema: 'typnamespace', isWanted: true };

const ENUM: Support = {
  ...TYPE,
  where: `o.typtype = 'e'`,
  definition: `format('CREATE TYPE %I.%I AS ENUM (%s);', n.nspname, o.typname,
    (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = o.oid))`,
};

// A base type's own functions are C code, so those of text stand in.
const BASE_TYPE: Support = {
  ...TYPE,
  where: `o.typtype = 'b' AND NOT EXISTS (SELECT FROM pg_type WHERE oid = o.typelem AND typarray = o.oid)`,
  definition: `format($$CREATE TYPE %1$I.%2$I;
    CREATE FUNCTION %1$I.%3$I(cstring) RETURNS %1$I.%2$I LANGUAGE internal IMMUTABLE STRICT AS 'textin';
    CREATE FUNCTION %1$I.%4$I(%1$I.%2$I) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'textout';
    CREATE TYPE %1$I.%2$I (INPUT = %1$I.%3$I, OUTPUT = %1$I.%4$I, LIKE = text);$$, n.nspname, o.typname,
    (SELECT proname FROM pg_proc WHERE oid = o.typinput), (SELECT proname FROM pg_proc WHERE oid = o.typoutput))`,
  needs: NOTHING,
};

const RANGE: Support = {
  ...TYPE,
  where: `o.typtype = 'r'`,
  definition: `(SELECT format('CREATE TYPE %I.%I AS RANGE (subtype = %s, multirange_type_name = %s);',
    n.nspname, o.typname, rngsubtype::regtype, rngmultitypid::regtype) FROM pg_range WHERE rngtypid = o.oid)`,
  needs: `(SELECT ARRAY['pg_type:' || rngsubtype, 'pg_opclass:' || rngsubopc] FROM pg_range WHERE rngtypid = o.oid)`,
};

const DOMAIN: Support = {
  ...TYPE,
  where: `o.typtype = 'd'`,
  definition: `format('CREATE DOMAIN %I.%I AS %s%s%s%s;', n.nspname, o.typname, format_type(o.typbasetype, o.typtypmod),
    ${collate('o.typcollation', 'o.typbasetype')}, ' DEFAULT ' || pg_get_expr(o.typdefaultbin, 0),
    CASE WHEN o.typnotnull THEN ' NOT NULL' END)`,
};

const COMPOSITE: Support = {
  ...TYPE,
  where: `o.typtype = 'c' AND (SELECT relkind FROM pg_class WHERE oid = o.typrelid) = 'c'`,
  definition: `format('CREATE TYPE %I.%I AS (%s);', n.nspname, o.typname, (
    SELECT string_agg(
      format('%I %s%s', attname, format_type(atttypid, atttypmod), ${collate('attcollation', 'atttypid')}),
      ', ' ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = o.typrelid AND NOT attisdropped))`,
};

const ARGUMENT_TYPES = 'coalesce(o.proallargtypes, o.proargtypes::oid[])';

// This reads no body, nor a parameter's default: either may hold a secret. PL/pgSQL is never inlined, so an expression
// that calls the stand-in stays what it is. A function that PL/pgSQL cannot declare keeps the name of its C code.
const FUNCTION: Support = {
  catalog: 'pg_proc',
  schema: 'pronamespace',
  where: `o.prokind = 'f'`,
  definition: `format('CREATE FUNCTION %I.%I(%s) RETURNS %s %s LANGUAGE %s;', n.nspname, o.proname, (
      SELECT string_agg(concat_ws(' ',
        CASE mode WHEN 'v' THEN 'VARIADIC' WHEN 'b' THEN 'INOUT' WHEN 'o' THEN 'OUT' END,
        quote_ident(nullif(name, '')), type::regtype,
        CASE WHEN mode IS DISTINCT FROM 'o' AND inputs > o.pronargs - o.pronargdefaults THEN 'DEFAULT NULL' END
      ), ', ' ORDER BY place)
      FROM (
        SELECT *, count(*) FILTER (WHERE mode IS DISTINCT FROM 'o') OVER (ORDER BY place) AS inputs
        FROM unnest(${ARGUMENT_TYPES}, o.proargmodes, o.proargnames) WITH ORDINALITY AS a (type, mode, name, place)
      ) AS arguments),
    o.prorettype::regtype, CASE o.provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' ELSE 'VOLATILE' END,
    CASE
      WHEN (${ARGUMENT_TYPES} || o.prorettype) && ARRAY['internal', 'cstring', '"any"']::regtype[]::oid[]
        THEN coalesce('c AS ' || quote_literal(o.probin) || ', ', 'internal AS ') || quote_literal(o.prosrc)
      WHEN o.proargmodes && '{o,b}' OR o.prorettype = 'void'::regtype THEN $$plpgsql AS 'BEGIN END'$$
      ELSE $$plpgsql AS 'BEGIN RETURN NULL; END'$$
    END)`,
  needs: keys('pg_type', `${ARGUMENT_TYPES} || o.prorettype`),
};

const OPERATOR: Support = {
  catalog: 'pg_operator',
  schema: 'oprnamespace',
  where: 'o.oprcode <> 0',
  definition: `format('CREATE OPERATOR %I.%s (FUNCTION = %s, %sRIGHTARG = %s%s);', n.nspname, o.oprname, o.oprcode,
    'LEFTARG = ' || nullif(o.oprleft, 0)::regtype || ', ', o.oprright::regtype,
    CASE WHEN o.oprcom = o.oid THEN format(', COMMUTATOR = OPERATOR(%I.%s)', n.nspname, o.oprname) END)`,
  needs: keys('pg_proc', 'ARRAY[o.oprcode::oid]'),
};

const CLASS_OPERATORS = `FROM pg_amop
  WHERE (amopfamily, amoplefttype, amoprighttype, amoppurpose) = (o.opcfamily, o.opcintype, o.opcintype, 's')`;
const CLASS_FUNCTIONS = `FROM pg_amproc
  WHERE (amprocfamily, amproclefttype, amprocrighttype) = (o.opcfamily, o.opcintype, o.opcintype)`;

const OPERATOR_CLASS: Support = {
  catalog: 'pg_opclass',
  schema: 'opcnamespace',
  definition: `format('CREATE OPERATOR CLASS %I.%I %sFOR TYPE %s USING %I AS %s;', n.nspname, o.opcname,
    CASE WHEN o.opcdefault THEN 'DEFAULT ' END, o.opcintype::regtype, (SELECT amname FROM pg_am WHERE oid = o.opcmethod),
    concat_ws(', ',
      (SELECT string_agg(format('OPERATOR %s %s', amopstrategy, amopopr::regoperator), ', ' ORDER BY amopstrategy)
        ${CLASS_OPERATORS}),
      (SELECT string_agg(format('FUNCTION %s %s', amprocnum, amproc::regprocedure), ', ' ORDER BY amprocnum)
        ${CLASS_FUNCTIONS}),
      'STORAGE ' || nullif(o.opckeytype, 0)::regtype))`,
  needs: `ARRAY(SELECT 'pg_operator:' || amopopr ${CLASS_OPERATORS})
    || ARRAY(SELECT 'pg_proc:' || amproc::oid ${CLASS_FUNCTIONS})
    || ARRAY['pg_type:' || o.opcintype, 'pg_type:' || o.opckeytype, 'pg_am:' || o.opcmethod]`,
};

// Nothing records that an expression uses a cast, so all of them are written.
const CAST: Support = {
  catalog: 'pg_cast',
  isWanted: true,
  definition: `format('CREATE CAST (%s AS %s) WITH %s%s;', o.castsource::regtype, o.casttarget::regtype,
    coalesce('FUNCTION ' || nullif(o.castfunc, 0)::regprocedure, 'INOUT'),
    CASE o.castcontext WHEN 'i' THEN ' AS IMPLICIT' WHEN 'a' THEN ' AS ASSIGNMENT' END)`,
};

// Apart from its domain, since it may call a function that takes that domain.
const DOMAIN_CHECK: Support = {
  catalog: 'pg_constraint',
  schema: 'connamespace',
  where: `o.contypid <> 0 AND o.contype = 'c' AND NOT EXISTS (
    SELECT FROM pg_depend WHERE classid = 'pg_type'::regclass AND objid = o.contypid AND deptype = 'e')`,
  isWanted: true,
  definition: `format('ALTER DOMAIN %s ADD CONSTRAINT %I %s;', o.contypid::regtype, o.conname, pg_get_constraintdef(o.oid))`,
};

/** The kinds of supporting objects, in the order of the script as far as dependencies allow. */
const KINDS = [
  EXTENSION,
  COLLATION,
  SEARCH_CONFIGURATION,
  SEARCH_DICTIONARY,
  ENUM,
  BASE_TYPE,
  RANGE,
  DOMAIN,
  COMPOSITE,
  FUNCTION,
  OPERATOR,
  OPERATOR_CLASS,
  CAST,
  DOMAIN_CHECK,
];

/** The query for all supporting objects, less those that an extension or another object makes. */
export const SUPPORTS = KINDS.map(
  ({ catalog, schema, where = 'true', definition, needs = 'NULL::text[]', isWanted = false }, rank) => `
    SELECT '${catalog}:' || o.oid AS key, ${rank} AS rank, ${String(isWanted)} AS "isWanted",
      ${definition} COLLATE "C" AS "definitionSql", ${needs} AS needs
    FROM ${catalog} o ${schema ? `JOIN pg_namespace n ON n.oid = o.${schema} AND (${IS_USER_SCHEMA} OR n.nspname = 'pg_catalog')` : ''}
    WHERE o.oid >= ${FIRST_USER_OID} AND ${where} AND NOT EXISTS (
      SELECT FROM pg_depend WHERE classid = '${catalog}'::regclass AND objid = o.oid AND deptype IN ('e', 'i'))`,
)
  .join(' UNION ALL ')
  .concat(' ORDER BY rank, "definitionSql"');
