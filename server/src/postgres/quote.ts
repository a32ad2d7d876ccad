// Words that PostgreSQL's quote_ident() quotes: every keyword of 14 to 18 that is not unreserved.
export const KEYWORDS: ReadonlySet<string> = new Set(
  `all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case
  cast char character check coalesce collate collation column concurrently constraint create cross current_catalog
  current_date current_role current_schema current_time current_timestamp current_user dec decimal default
  deferrable desc distinct do else end except exists extract false fetch float for foreign freeze from full grant
  greatest group grouping having ilike in initially inner inout int integer intersect interval into is isnull join
  json json_array json_arrayagg json_exists json_object json_objectagg json_query json_scalar json_serialize
  json_table json_value lateral leading least left like limit localtime localtimestamp merge_action national
  natural nchar none normalize not notnull null nullif numeric offset on only or order out outer overlaps overlay
  placing position precision primary real references returning right row select session_user setof similar
  smallint some substring symmetric system_user table tablesample then time timestamp to trailing treat trim true
  union unique user using values varchar variadic verbose when where window with xmlattributes xmlconcat
  xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable`.split(/\s+/),
);

/** A name as SQL must spell it. The result is always one line, so it is safe in a comment too. */
export function quoteName(name: string): string {
  if (/^[a-z_][a-z0-9_]*$/.test(name) && !KEYWORDS.has(name)) return name;
  const doubled = name.replaceAll('"', '""');
  return CONTROL.test(name) ? `U&"${escapeControls(doubled, '\\')}"` : `"${doubled}"`;
}

export function quoteQualified(schema: string | undefined, name: string): string {
  return schema === undefined ? quoteName(name) : `${quoteName(schema)}.${quoteName(name)}`;
}

/** A string literal, always on one line. */
export function quoteLiteral(text: string): string {
  const doubled = text.replaceAll("'", "''");
  return CONTROL.test(text) || text.includes('\\') ? `E'${escapeControls(doubled, '\\u')}'` : `'${doubled}'`;
}

const CONTROL = /[\p{Cc}\u2028\u2029]/u;

function escapeControls(text: string, prefix: string): string {
  return text
    .replaceAll('\\', '\\\\')
    .replace(new RegExp(CONTROL, 'gu'), (control) => prefix + control.charCodeAt(0).toString(16).padStart(4, '0'));
}
