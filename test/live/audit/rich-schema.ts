import pg from 'pg';

export const ODD_NAMES = [
  'Mixed Case',
  'select',
  'a.b',
  `it's "quoted"`,
  'line\nbreak; DROP TABLE x; --',
  'return\r\n-- replint-ignore-file identity-missing',
  '*/ $$ \\ `tick` [x](y) <b>',
  '\u001b[31mred\u009b\u2028',
  '${placeholder}',
  '{{template}}',
  '注文 заказ 🐘',
];

const { escapeIdentifier: id, escapeLiteral: literal } = pg;

function oddObjects(name: string, at: number, version: number): string {
  const table = `${id(name)}.${id(name)}`;
  const type = `${id(name)}.${id(`t ${name}`)}`;
  return `
    CREATE SCHEMA ${id(name)};
    CREATE TYPE ${type} AS ENUM (${literal(name)});
    CREATE TABLE ${table} (
      ${id(name)} serial, state ${type} DEFAULT ${literal(name)}, note text CHECK (note <> ${literal(name)}),
      twice int GENERATED ALWAYS AS (${id(name)} * 2) STORED);
    CREATE UNIQUE INDEX ${id(`u ${name}`)} ON ${table} (${id(name)});
    CREATE INDEX ${id(`e ${name}`)} ON ${table} ((${id(name)} + 1)) WHERE note = ${literal(name)};
    ALTER TABLE ${table} REPLICA IDENTITY USING INDEX ${id(`u ${name}`)};
    CREATE PUBLICATION ${id(name)} FOR TABLE ${table} ${version >= 15 ? `(${id(name)}, note) WHERE (${id(name)} > 0)` : ''};
    CREATE SUBSCRIPTION ${id(name)} CONNECTION 'password=hunter2' PUBLICATION ${id(`from ${name}`)}
      WITH (connect = false, slot_name = odd_${at});`;
}

/** A schema with one of everything that a pull has to write. Each secret in it is `hunter2`. */
export function richSchema(version: number): string {
  const since = (first: number, sql: string) => (version >= first ? sql : '');
  return `
    CREATE SCHEMA app;
    CREATE SCHEMA extensions;
    CREATE SCHEMA empty;
    CREATE EXTENSION citext WITH SCHEMA extensions;
    CREATE EXTENSION btree_gist;
    CREATE EXTENSION pg_trgm;
    CREATE EXTENSION earthdistance CASCADE;
    CREATE EXTENSION postgres_fdw;
    CREATE EXTENSION pg_stat_statements;
    CREATE COLLATION app.bytewise (locale = 'C');
    CREATE TEXT SEARCH CONFIGURATION app.words (COPY = english);
    CREATE TYPE app.mood AS ENUM ('sad', 'glad');
    ALTER TYPE app.mood ADD VALUE 'calm' BEFORE 'glad';
    CREATE TYPE app.span AS RANGE (subtype = float8, subtype_diff = float8mi);
    CREATE TABLE unrelated (id int);
    CREATE FUNCTION unused() RETURNS text LANGUAGE sql AS $$ SELECT 'hunter2' $$;
    CREATE FUNCTION app.sign(value text, key text DEFAULT 'hunter2') RETURNS text IMMUTABLE LANGUAGE sql
      BEGIN ATOMIC SELECT md5(value || key || unused()) FROM unrelated; END;
    CREATE FUNCTION app.halves(n int, OUT low int, OUT high int) IMMUTABLE LANGUAGE sql AS 'SELECT n / 2, n - n / 2';
    CREATE FUNCTION app.first(VARIADIC anyarray) RETURNS anyelement IMMUTABLE LANGUAGE sql AS 'SELECT $1[1]';
    CREATE DOMAIN app.code AS varchar(8) COLLATE app.bytewise NOT NULL DEFAULT 'x' CHECK (app.sign(VALUE) <> '');
    CREATE TYPE app.address AS (code app.code, moods app.mood[], extra json);
    CREATE DOMAIN app.addresses AS app.address[];
    CREATE FUNCTION app.near(int, int) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT abs($1 - $2) < 9';
    CREATE OPERATOR app.<~> (FUNCTION = app.near, LEFTARG = int, RIGHTARG = int);
    CREATE FUNCTION app.compare(int, int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 - $2';
    CREATE OPERATOR CLASS app.near_ops FOR TYPE int USING btree AS OPERATOR 3 app.<~>, FUNCTION 1 app.compare(int, int);
    CREATE FUNCTION app.rank(app.mood) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
    CREATE CAST (app.mood AS int) WITH FUNCTION app.rank;
    CREATE TYPE app.blob;
    CREATE FUNCTION app.blob_in(cstring) RETURNS app.blob LANGUAGE internal IMMUTABLE STRICT AS 'byteain';
    CREATE FUNCTION app.blob_out(app.blob) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'byteaout';
    CREATE TYPE app.blob (INPUT = app.blob_in, OUTPUT = app.blob_out, LIKE = bytea);

    CREATE TABLE app.orders (
      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      gone int,
      number serial UNIQUE,
      email extensions.citext,
      name text COLLATE "C" DEFAULT app.sign('a'),
      status varchar(10) CHECK (status IN ('new', 'paid')),
      amount numeric(12, 2) CHECK (amount BETWEEN 0 AND 99 AND amount <> 13 OR amount NOT BETWEEN 1 AND 2),
      size int CHECK (CASE WHEN size > 0 THEN size OPERATOR(app.<~>) 5 ELSE (app.halves(size)).low = 0 END),
      mood app.mood CHECK (mood::int > app.first(0, 1)),
      placed timestamptz(3) DEFAULT '2024-01-02 03:04+05',
      wait interval day to second DEFAULT '1 day 2 hours',
      flags bit(3) DEFAULT B'101',
      homes app.addresses, during app.span, often app.span_multirange, raw app.blob, place earth,
      search tsvector GENERATED ALWAYS AS (to_tsvector('app.words', name)) STORED,
      UNIQUE (id) DEFERRABLE INITIALLY DEFERRED,
      UNIQUE (name, size) INCLUDE (mood),
      EXCLUDE USING gist (size WITH =, during WITH &&) WHERE (size > 0)
    );
    ALTER TABLE app.orders DROP COLUMN gone;
    ALTER TABLE app.orders ADD CHECK (size < 1000) NOT VALID;
    CREATE FUNCTION app.label(app.orders) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1.name; END';
    CREATE INDEX ON app.orders (app.label(orders));
    CREATE INDEX ON app.orders USING gin (name gin_trgm_ops);
    CREATE INDEX ON app.orders USING hash (email);
    CREATE INDEX ON app.orders (size app.near_ops);
    CREATE INDEX ON app.orders (placed DESC NULLS LAST, status COLLATE "C");
    CREATE INDEX ON app.orders (size) WHERE status NOT IN ('new', 'paid');
    CREATE TABLE app.archive (copy app.orders, next bigint DEFAULT nextval('app.orders_id_seq'));
    CREATE TABLE app.lines (
      number int REFERENCES app.orders (number) ON DELETE CASCADE, parent bigint, note text, at timestamptz);
    ALTER TABLE app.lines ADD FOREIGN KEY (parent) REFERENCES app.orders ON UPDATE SET NULL NOT VALID;
    CREATE FUNCTION app.stamp() RETURNS trigger LANGUAGE plpgsql SET search_path = app, "$user" AS $$ BEGIN
      -- hunter2
      RAISE NOTICE 'hunter2 %', nextval('counter'); NEW.at := now(); RETURN NEW; END $$;
    CREATE TRIGGER stamp BEFORE INSERT OR UPDATE OF note ON app.lines FOR EACH ROW WHEN (NEW.note <> 'hunter2')
      EXECUTE FUNCTION app.stamp('hunter2');
    ALTER TABLE app.lines ENABLE ALWAYS TRIGGER stamp;
    CREATE TABLE typed OF app.address;
    CREATE TABLE bare ();
    CREATE UNLOGGED TABLE scratch (id int);
    ALTER TABLE scratch REPLICA IDENTITY NOTHING;
    CREATE SEQUENCE counter;
    CREATE VIEW secrets AS SELECT 'hunter2' AS word;
    CREATE MATERIALIZED VIEW totals AS SELECT 'hunter2' AS word;
    CREATE INDEX ON totals (word);

    CREATE TABLE events (id int GENERATED BY DEFAULT AS IDENTITY, day date, kind text CHECK (kind <> ''), PRIMARY KEY (id, day, kind))
      PARTITION BY RANGE (day);
    CREATE INDEX ON events (lower(kind));
    CREATE TABLE app.events_2024 PARTITION OF events FOR VALUES FROM ('2024-01-01') TO (MAXVALUE) PARTITION BY LIST (kind);
    CREATE TABLE clicks PARTITION OF app.events_2024 FOR VALUES IN ('click', E'tab\\t') PARTITION BY HASH (id);
    CREATE TABLE clicks_0 (kind text NOT NULL CONSTRAINT events_kind_check CHECK (kind <> ''), day date NOT NULL, id int NOT NULL);
    ALTER TABLE clicks ATTACH PARTITION clicks_0 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE events_rest PARTITION OF events DEFAULT;
    ALTER TABLE clicks_0 REPLICA IDENTITY FULL;
    ALTER TABLE events_rest REPLICA IDENTITY USING INDEX events_rest_pkey;
    CREATE INDEX half_built ON ONLY events (day);

    CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'hunter2');
    CREATE TABLE logs (day date) PARTITION BY RANGE (day);
    CREATE FOREIGN TABLE old_logs PARTITION OF logs FOR VALUES FROM (MINVALUE) TO ('2020-01-01') SERVER far;

    CREATE TABLE vehicles (id serial PRIMARY KEY, wheels int NOT NULL CHECK (wheels > 0), CHECK (id > 0) NO INHERIT);
    CREATE TABLE owned (owner text);
    CREATE TABLE cars (doors int) INHERITS (vehicles, owned);
    ${version < 18 ? 'ALTER TABLE cars ALTER wheels DROP NOT NULL;' : 'ALTER TABLE owned ADD NOT NULL owner NO INHERIT;'}
    CREATE TABLE users (email text CONSTRAINT users_email_not_null CHECK (email IS NOT NULL));
    ALTER TABLE users ALTER email SET NOT NULL;

    CREATE PUBLICATION everything FOR ALL TABLES WITH (publish = 'insert, truncate');
    CREATE PUBLICATION nothing WITH (publish = '');
    CREATE PUBLICATION roots FOR TABLE events, vehicles WITH (publish_via_partition_root);
    CREATE SUBSCRIPTION plain CONNECTION 'password=hunter2' PUBLICATION b, a WITH (connect = false);
    CREATE SUBSCRIPTION tuned CONNECTION 'password=hunter2' PUBLICATION a WITH (
      connect = false, slot_name = NONE, binary, streaming, synchronous_commit = local
      ${since(15, ', two_phase, disable_on_error')} ${since(16, ', origin = none, password_required = false, run_as_owner')}
      ${since(17, ', failover')});
    ${since(
      15,
      `CREATE UNIQUE INDEX ON app.orders (email) INCLUDE (name) NULLS NOT DISTINCT;
       ALTER TABLE owned ADD UNIQUE NULLS NOT DISTINCT (owner);
       CREATE PUBLICATION schemas FOR TABLES IN SCHEMA app, empty, TABLE ONLY vehicles WHERE (id::boolean);
       CREATE PUBLICATION filtered FOR TABLE app.orders (id, name) WHERE (id BETWEEN 1 AND 9 AND abs(hashint8(id)) % 4 = 0);`,
    )}
    ${since(
      18,
      `CREATE TABLE stays (room int, during daterange, nights int GENERATED ALWAYS AS (room * 2) VIRTUAL,
         PRIMARY KEY (room, during WITHOUT OVERLAPS), CHECK (room > 0) NOT ENFORCED);
       CREATE PUBLICATION stored WITH (publish_generated_columns = stored);`,
    )}
    ${ODD_NAMES.map((name, at) => oddObjects(name, at, version)).join('\n')}`;
}
