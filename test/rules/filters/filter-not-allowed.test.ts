import { filterNotAllowed } from '../../../server/src/rules/filters/filter-not-allowed';
import { unsupportedInVersion } from '../../../server/src/rules/statements/unsupported-in-version';
import { WIDE_SCHEMA } from '../../replication/filters/generators';
import { filterTester, publication, underlined } from '../../support/filters';
import { ruleTester } from '../../support/rule-tester';

const { reportsEach, acceptsEach, reports } = filterTester(filterNotAllowed, WIDE_SCHEMA);

const TYPES = 'invalid publication WHERE expression. User-defined types are not allowed.';
const FUNCTIONS = 'User-defined or built-in mutable functions are not allowed.';
const SYNTAX = 'Only columns, constants, built-in operators';

reportsEach([
  ["«mood» = 'a'", TYPES],
  ['«pos» IS NULL', TYPES],
  ['«pos»::int > 0', TYPES],
  ['«t» IS NOT NULL', TYPES],
  ["«mood::text» = 'a'", SYNTAX],
  ["«own» = 'a'", 'User-defined collations'],
  ['«txt COLLATE mine» IS NULL', 'User-defined collations'],
  ['«i4 === 1»', 'User-defined operators'],
  ['«twice(i4)» = 2', FUNCTIONS],
  ['«public.abs(i4)» = 2', FUNCTIONS],
  ['tz > «now()»', FUNCTIONS],
  ['«random()» < 0.5', FUNCTIONS],
  ["«current_setting('app.x')» = txt", FUNCTIONS],
  ["«concat(txt, 'a')» = 'b'", FUNCTIONS],
  ["«txt || i4» = 'b'", FUNCTIONS],
  ["«to_char(ts, 'YY')» = '25'", FUNCTIONS],
  ["«age(ts)» > '1 day'", FUNCTIONS],
  ['«extract(year FROM tz)» = 2025', FUNCTIONS],
  ["«date_trunc('month', day)» IS NULL", FUNCTIONS],
  ["«tz + interval '1 day'» IS NULL", FUNCTIONS],
  ["«tz::date» = '2025-01-01'", FUNCTIONS],
  ["«tz > DATE '2025-01-01'»", FUNCTIONS],
  ['«cash::numeric» > 1', FUNCTIONS],
  ['«xmin» IS NULL', 'System columns are not allowed.'],
  ['«i4 IN (SELECT 1)»', SYNTAX],
  ['day > «current_date»', SYNTAX],
  ['«ints[1]» = 1', SYNTAX],
  ['«i4::positive» > 1', SYNTAX],
  ['iv > «make_interval(days => 1)»', SYNTAX],
  ['hashtext(«i8::text») & 1 = 0', SYNTAX, 'hashint8(i8) & 1 = 0'],
  ['abs(hashtext(«CAST(id AS text)»)) % 2 = 0', SYNTAX, 'abs(uuid_hash(id)::bigint) % 2 = 0'],
  ["«(jb ->> 'n')::int» = 7", SYNTAX, "(jb ->> 'n') = '7'"],
  ["«i4::text» IN ('1', '2')", SYNTAX, "i4 IN ('1', '2')"],
  ["«js::jsonb» ? 'a'", SYNTAX],
  ["«vc IN ('a', 'b')»", SYNTAX, "vc::text IN ('a', 'b')"],
  ["«vc NOT IN ('a', 'b')» OR t.vc IN ('c', 'd')", SYNTAX, "vc::text NOT IN ('a', 'b') OR t.vc::text IN ('c', 'd')"],
  ["'a' = ANY («vcs»)", SYNTAX],
  ['«count(*)» > 1', 'aggregate functions are not allowed in WHERE'],
  ['«sum(i4)» OVER () > 1', 'window functions are not allowed in WHERE'],
  ['«unnest(ints)» > 1', 'set-returning functions are not allowed in WHERE'],
  ['«i4 & 1»', 'argument of PUBLICATION WHERE must be type boolean, not type integer'],
  ['flag AND «i4»', 'argument of AND must be type boolean'],
  ['«flags»', 'column "flags" does not exist', 'flag'],
  ['txt = «"europe"»', 'column "europe" does not exist', "txt = 'europe'"],
  ['«new.i4» > old.i4', 'missing FROM-clause entry for table "new"', 'i4 > i4'],
  ['«hashint4(i8)» & 1 = 0', 'function hashint4(bigint) does not exist', 'hashint8(i8) & 1 = 0'],
  ['«hashtext(i4)» & 1 = 0', 'function hashtext(integer) does not exist', 'hashint4(i4) & 1 = 0'],
  ['«hashtxt(txt)» & 1 = 0', 'function hashtxt(text) does not exist'],
  ['«txt = 5»', 'operator does not exist: text = integer', "txt = '5'"],
  ["«js = '{}'»", 'operator does not exist: json = unknown'],
  ["i4 = «'abc'»", 'invalid input syntax for type integer: "abc"'],
  ["i2 = «'70000'»", 'value "70000" is out of range for type smallint'],
  ["day > «'2025-02-30'»", 'date/time field value out of range'],
  ["tz > «'2025'»", 'invalid input syntax for type timestamp with time zone'],
  ["id = «'42'»", 'invalid input syntax for type uuid'],
  ["jb @> «'{a: 1}'»", 'invalid input syntax for type json'],
  ["i4 = ANY («'1,2'»)", 'malformed array literal'],
  ["«txts = ANY ('{a}')»", 'could not find array type for data type text[]'],
  ["«CASE '1' WHEN i4 THEN flag END»", 'operator does not exist: text = integer'],
  ['«flag::bigint» = 1', 'cannot cast type boolean to bigint'],
  ['«coalesce(i4, txt)» IS NULL', 'COALESCE types integer and text cannot be matched'],
]);

acceptsEach([
  't.i4 > 0 AND public.t.i8 > 0',
  "vc IN ('a') AND vc = 'b' AND vc IN (txt, 'c')",
  "vc::text IN ('a', 'b') AND lower(vc) IN ('a', 'b') AND ch IN ('a', 'b') AND i8 IN (1, 2)",
  "vc = ANY (ARRAY['a', 'b']) AND vc = ANY ('{a,b}') AND 'a' = ANY (txts)",
  "tz > '2025-01-01' AND tz > 'now' AND day > '2025-01-01'::date AND ts::date = day",
  "extract(year FROM tz AT TIME ZONE 'UTC') = extract(year FROM day)",
  "(i4, i8) > (1, 2) AND (i4, txt) IN ((1, 'a'), (2, 'b'))",
  "txt ILIKE 'a%' AND txt SIMILAR TO 'a%' AND txt COLLATE \"C\" > 'a' AND txt COLLATE \"en_US\" > 'a'",
  "jb -> 'a' ->> 'b' = 'c' AND jb @? '$.a' AND (jb -> 'n')::int = 1",
  "flag::text = 'true' AND flag::int = 1 AND ip::text <> '' AND nm::text = ch",
  'get_byte(uuid_send(id), 15) & 1 = 0 AND hash_array(ints) > 0 AND hashint8(i4) > 0',
  "flag = 'yes' AND i4 = ' 1 ' AND f8 < 'Infinity' AND id <> '{A0EEBC999C0B4EF8BB6D6BB9BD380A11}'",
]);

reportsEach([["«date_trunc('day', tz, 'UTC')» IS NULL", FUNCTIONS]], { versions: [15] });
acceptsEach(["date_trunc('day', tz, 'UTC') IS NULL"], { versions: [16, 17, 18] });
reportsEach([['«hashdate(day)» & 1 = 0', 'function hashdate(date) does not exist']], { versions: [15, 16, 17] });
acceptsEach(['hashdate(day) & 1 = 0'], { versions: [18] });
acceptsEach(['brand_new(day) = 0'], { versions: [19] });

reports(
  'a type from an extension',
  underlined(`CREATE TABLE u (email citext);\nCREATE PUBLICATION p FOR TABLE u WHERE («email» IS NULL);`, TYPES),
);

const elsewhere = ruleTester(filterNotAllowed);
elsewhere.accepts(
  'whatever depends on an unknown type',
  publication("a IN ('x', 'y') AND hashtext(b::text) > extract(year FROM c)"),
);
elsewhere.reports('what is refused for any type', underlined(publication("«to_char(a, 'YY')» = '25'"), FUNCTIONS));

const old = filterTester(unsupportedInVersion, 'CREATE TABLE t (id int);');
old.reportsEach([['id & «0x7f» = 1', 'trailing junk after numeric literal', 'id & 127 = 1']], { versions: [15] });
old.acceptsEach(['id & 0x7fff_ffff = 1'], { versions: [16] });
