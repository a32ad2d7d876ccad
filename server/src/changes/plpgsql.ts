/** A DO statement of these PL/pgSQL statements. */
export function doBlock(statements: readonly string[]): string {
  return doStatement(`BEGIN\n${indent(statements)}\nEND`);
}

/** A DO statement whose `body` runs from DECLARE or BEGIN to END. */
export function doStatement(body: string): string {
  return `DO ${dollarQuoted(body)};`;
}

export function dollarQuoted(body: string): string {
  let tag = '$$';
  while (body.includes(tag)) tag = `$_${tag.slice(1)}`;
  return `${tag} ${body} ${tag}`;
}

export function when(condition: string, ...statements: string[]): string {
  return `IF ${condition} THEN\n${indent(statements)}\nEND IF;`;
}

/** ALTER PUBLICATION has no IF EXISTS and no IF NOT EXISTS. */
export function tolerating(statement: string, ...conditions: string[]): string {
  return `BEGIN\n  ${statement}\nEXCEPTION WHEN ${conditions.join(' OR ')} THEN NULL;\nEND;`;
}

/** Names and literals are always written on one line, so this changes none of them. */
function indent(statements: readonly string[]): string {
  return statements.join('\n').replace(/^/gm, '  ');
}
