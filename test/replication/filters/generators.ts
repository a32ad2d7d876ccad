import fc from 'fast-check';
import { nameAndEntries } from '../../../server/src/postgres/builtins';
import generated from '../../../server/src/postgres/builtins.generated.json';

type Sql = fc.Arbitrary<string>;

const pick = (words: string, separator: string | RegExp = /\s+/): Sql =>
  fc.constantFrom(...words.trim().split(separator));

/** Fills each `$` of a randomly chosen template from the generators, in order. */
function shaped(templates: string | string[], ...parts: Sql[]): Sql {
  return fc.tuple(fc.constantFrom(...[templates].flat()), ...parts).map(([template, ...values]) => {
    let at = 0;
    return template.replaceAll('$', () => values[at++ % values.length]!);
  });
}

const COLUMN_TYPES: Record<string, string> = {
  i2: 'smallint', i4: 'integer', i8: 'bigint', num: 'numeric(12, 2)', f4: 'real', f8: 'double precision',
  cash: 'money', txt: 'text', vc: 'varchar(20)', ch: 'char(3)', nm: 'name', flag: 'boolean', day: 'date',
  ts: 'timestamp', tz: 'timestamptz', tm: 'time', iv: 'interval', id: 'uuid', js: 'json', jb: 'jsonb', bin: 'bytea',
  ip: 'inet', net: 'cidr', bits: 'bit(4)', ints: 'integer[]', txts: 'text[]', vcs: 'varchar[]', span: 'int4range',
  doc: 'tsvector', pt: 'point', o: 'oid', mood: 'mood', pos: 'positive', own: 'text COLLATE mine',
}; // prettier-ignore

export const WIDE_SCHEMA = `CREATE TYPE mood AS ENUM ('a', 'b');
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE COLLATION mine FROM "C";
CREATE FUNCTION twice(n integer) RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT 2 * n';
CREATE TABLE t (${Object.entries(COLUMN_TYPES).map((column) => column.join(' '))});`;

/** Literals that the type they land on either reads or certainly cannot. */
const LITERALS = `0|1|7|-1|2147483648|1.5|NULL|true|'1'|'a'|'2025-01-01'::date|'2025-01-01 10:00+00'::timestamptz|
  interval '1 day'|'{1,2}'::int[]|'{"k": 1}'::jsonb|'a'::text|'a'::varchar|ARRAY[1, 2]|ARRAY['a', 'b']|'1'::bigint`;

const COMMON_FUNCTIONS = `abs mod lower upper length md5 hashint4 hashint8 hashtext uuid_hash hash_numeric hash_array
  hashtextextended get_byte uuid_send substr split_part round floor date_trunc date_part age now random concat to_char
  to_jsonb jsonb_typeof array_length cardinality array_to_string left strpos starts_with text int4 int8 date count
  generate_series to_tsvector isempty host twice missing hashdate make_interval jsonb_extract_path_text`;

const plainFunctions = generated.functions
  .map(nameAndEntries)
  .filter(([, entries]) => !/internal|cstring|trigger|handler|reg[a-z]+|xml|\|[mn]*[aw]/.test(entries))
  .map(([name]) => `pg_catalog."${name}"`);

/** Expressions over many types, of which most are ill-typed or refused. */
export const anyFilter: Sql = fc.letrec<{ value: string; test: string }>((tie) => {
  const column = pick(`${Object.keys(COLUMN_TYPES).join(' ')} i4 i8 txt vc t.i4`);
  const leaf = fc.oneof(column, column, pick(LITERALS, /\|\s*/));
  const [value, test] = [tie('value'), tie('test')];
  const name = fc.oneof(pick(COMMON_FUNCTIONS), fc.constantFrom(...plainFunctions));
  const type = fc.constantFrom(...Object.values(COLUMN_TYPES).slice(0, -1));
  return {
    value: fc.oneof(
      { maxDepth: 2, depthIdentifier: 'depth' },
      { arbitrary: leaf, weight: 8 },
      { arbitrary: shaped(['$($)', '$($)', '$($, $)', '$($, $, $)', '$()'], name, value, leaf, leaf), weight: 4 },
      {
        arbitrary: shaped(
          '($ $ $)',
          value,
          fc.constantFrom(...generated.operators.map((line) => nameAndEntries(line)[0])),
          value,
        ),
        weight: 2,
      },
      shaped('($ $ $)', value, pick('+ - * / % & || -> ->>'), value),
      { arbitrary: shaped('($)::$', value, type), weight: 2 },
      shaped(
        ['coalesce($, $)', 'nullif($, $)', 'greatest($, $)', 'ARRAY[$, $]', '(- $)', '(@ $)', '($ COLLATE "C")'],
        value,
        value,
      ),
      shaped(['CASE WHEN $ THEN $ ELSE $ END', 'CASE WHEN $ THEN $ END'], test, value, value),
      shaped(['CASE $ WHEN $ THEN 1 END', 'extract(year FROM $)', "($ AT TIME ZONE 'UTC')"], value, leaf),
      pick('ints[1] ctid current_date (SELECT(1)) t nothing new.i4'),
    ),
    test: fc.oneof(
      { maxDepth: 2, depthIdentifier: 'depth' },
      { arbitrary: shaped('$ IS NULL', value), weight: 8 },
      { arbitrary: shaped('$ $ $', value, pick('= <> < >= LIKE ~'), value), weight: 3 },
      shaped(['$ IN ($, $)', '$ NOT IN ($, $)', '$ BETWEEN $ AND $', '$ IS DISTINCT FROM $'], value, leaf, leaf),
      shaped(
        ["$ IN ('1', '2')", '$ IN (1, 2.5)', "$ = '1'", '$ = ANY ($)', "$ <> ALL ('{1}')", '($, 1) = ($, 2)'],
        value,
        leaf,
      ),
      shaped(['($) AND ($)', '($) OR NOT ($)', '($) IS NOT TRUE'], test, test),
      value,
    ),
  };
}).test;

export const NARROW_SCHEMA = `CREATE TABLE t (
  n serial, a integer NOT NULL DEFAULT 1, b bigint DEFAULT 1, c smallint NOT NULL DEFAULT 1 CHECK (c >= 0),
  m numeric(14, 2) DEFAULT 1, k text DEFAULT 'a', d date NOT NULL DEFAULT '2025-01-01', f boolean DEFAULT true
);`;

/** For each column, the values at which something tends to go wrong. */
export const EDGES: Record<string, string[]> = {
  a: ['0', '1', '-1', '3', '100', '963809240', '2147483647', '-2147483648'],
  b: ['NULL', '0', '2', '-7', '99', '101', '1784257536', '4294967296', '9223372036854775807', '-9223372036854775808'],
  c: ['0', '1', '4', '5', '32767'],
  m: ['NULL', '0', '-0.5', '2.5', '100', '999999999999.99'],
  k: ['NULL', "''", "'a'", "'m'", "'mm'", "'Z'", "'ddtghffa'"],
  d: ["'2024-12-31'", "'2025-01-01'", "'2025-01-02'"],
  f: ['NULL', 'true', 'false'],
};

const comparison = pick('= <> < <= > >=');
const smallNumber = pick('0 1 2 3 4 5 100 -1');
const hash = pick('hashint4(a) hashint8(b) hashint8(a) hashtext(k)');

/** Well-typed filters on the narrow table. They add and multiply only hashes, as the rest is not to be reported. */
export const numericFilter: Sql = fc.letrec<{ whole: string; test: string }>((tie) => {
  const [whole, test] = [tie('whole'), tie('test')];
  return {
    whole: fc.oneof(
      { maxDepth: 3, depthIdentifier: 'depth' },
      { arbitrary: fc.oneof(pick('a b c length(k)'), hash), weight: 3 },
      { arbitrary: shaped(['abs($)', '(@ $)', '(- $)', '($)::bigint', '($)::int', '($)::smallint'], whole), weight: 3 },
      { arbitrary: shaped('($ $ $)', whole, pick('% % & / >>'), pick('1 2 3 4 6 7')), weight: 3 },
      shaped(
        ['($ / $)', 'mod($, $)', 'nullif($, 0)', 'coalesce($, $)', 'greatest($, $)'],
        whole,
        pick('c 2 nullif(c,0)'),
      ),
      shaped(['($ * 31)', '($ + 2147483647)', '($ + 2147483648)', '($::bigint * 31)', '(($ % 4 + 4) % 4)'], hash),
      shaped('CASE WHEN $ THEN $ ELSE $ END', test, whole, whole),
    ),
    test: fc.oneof(
      { maxDepth: 3, depthIdentifier: 'depth' },
      { arbitrary: shaped('$ $ $', whole, comparison, smallNumber), weight: 4 },
      shaped(
        ['$ IN ($, $)', '$ NOT IN ($, $)', '$ BETWEEN $ AND $', '$ IS DISTINCT FROM $'],
        whole,
        smallNumber,
        smallNumber,
      ),
      shaped(['$ IS NULL', '$ IS NOT NULL', '$ = NULL', '$ > 2.5', '$ > -2147483648', 'sqrt($) > 1'], whole),
      shaped(
        ['m $ 2.5', "k $ 'm'", "d $ '2025-01-01'", 'f $ true', 'm::int $ 1', '1 / m $ 1', "k LIKE 'm%'"],
        comparison,
      ),
      {
        arbitrary: shaped(['($) AND ($)', '($) AND ($)', '($) OR ($)', 'NOT ($)', '($) IS NOT TRUE'], test, test),
        weight: 4,
      },
    ),
  };
}).test;

function siblings(subjects: string, values: string): fc.Arbitrary<string[]> {
  const value = pick(values);
  return pick(subjects, '|').chain((subject) => {
    const test = fc.oneof(
      shaped(`${subject} $ $`, comparison, value),
      shaped(
        ['IN ($, $)', 'NOT IN ($, $)', 'BETWEEN $ AND $', 'IS DISTINCT FROM $', '= $'].map(
          (each) => `${subject} ${each}`,
        ),
        value,
        value,
      ),
    );
    const filter = fc.oneof(
      { arbitrary: test, weight: 5 },
      shaped([`$ OR ${subject} IS NULL`, 'NOT ($)', '$ AND f'], test),
    );
    return fc.array(filter, { minLength: 2, maxLength: 4 });
  });
}

/** The filters of a split of the narrow table, which may or may not cover it. */
export const splitFilters: fc.Arbitrary<string[]> = fc.oneof(
  siblings('(hashint8(b) & 3)|abs(hashtext(k) % 3)|hashint4(a) % 3|c % 4|(b & 5)', '0 1 2 3'),
  siblings('a|b|c', '0 99 100 101'),
  siblings('m', '0 2.49 2.5 100'),
  siblings('k|lower(k)', "'a' 'm' 'n'"),
  siblings('d', "'2024-12-31' '2025-01-01' '2025-01-02'"),
  siblings('f', 'true false'),
  fc.array(shaped('(hashint4(a) $) = $', pick('& 1|& 3|% 2|>> 1 & 1', '|'), pick('0 1 3')), {
    minLength: 2,
    maxLength: 3,
  }),
);
