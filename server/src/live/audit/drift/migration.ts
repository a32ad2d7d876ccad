/** In the order in which the server takes them: a filter on a root needs its option, and a list excludes a schema. */
const PHASES = ['table', 'identity', 'publication', 'remove', 'options', 'add'] as const;

/** SQL that is right both where the migrations have run and on the server that has drifted from them. */
export interface Step {
  readonly phase: (typeof PHASES)[number];
  /** Plain statements in the first two phases, PL/pgSQL in the others. */
  readonly sql: string;
}

/** The changes to publications share one block, so that no write falls between a DROP TABLE and its ADD TABLE. */
export function scriptOf(steps: readonly Step[]): string {
  const [tables = [], identities = [], ...others] = PHASES.map((phase) => [
    ...new Set(steps.filter((step) => step.phase === phase).map(({ sql }) => sql)),
  ]);
  const body = others.flat();
  return [...tables, ...identities, ...(body.length > 0 ? [doBlock(body)] : [])].join('\n');
}

export function doBlock(statements: readonly string[]): string {
  const body = indent(statements);
  let tag = '$$';
  for (let attempt = 1; body.includes(tag); attempt++) tag = `$drift${attempt}$`;
  return `DO ${tag}\nBEGIN\n${body}\nEND ${tag};`;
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
