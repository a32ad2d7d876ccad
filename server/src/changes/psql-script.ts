import { printable } from '../base/printable';
import { quoteLiteral } from '../postgres/quote';
import { doBlock, when } from './plpgsql';
import { isLossy, type Step } from './step';

/** What shows that a connection leads to the node that the steps mean. */
export interface NodeCheck {
  readonly node: string;
  /** A Boolean SQL expression that changes nothing. */
  readonly condition: string;
  /** What is wrong where it is false, as in "it has no publication feed". */
  readonly otherwise: string;
}

// A server's start time and port tell it from every other, its own standbys too.
const DATABASE_ID =
  "extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_setting('port') || ' ' || current_database()";

/** Steps as one script for psql. It checks every node before it changes any, and stops at the first error. */
export function psqlScript(steps: readonly Step[], checks: readonly NodeCheck[]): string {
  if (steps.length === 0) return '-- There is nothing to run.\n';
  const variables = variablesOf([...new Set([...checks, ...steps].map(({ node }) => node))]);
  const connect = (node: string): string => `\\connect :${variables.get(node) ?? ''}`;
  const usage = `psql URL ${[...variables.values()].map((name) => `-v ${name}=URL`).join(' ')} -f FILE`;

  const checking = [...variables].map(([node, variable], at) => [
    `\\if :{?${variable}}\n${connect(node)}\n\\else\n${refusal(`Give a URL for each node: ${usage}`)}\n\\endif`,
    ...checks
      .filter((check) => check.node === node)
      .map(({ condition, otherwise }) =>
        doBlock([when(`(${condition}) IS NOT TRUE`, raise(`This is not ${node}: ${otherwise}.`))]),
      ),
    ...distinctFromEarlier(node, at, variables.size),
  ]);

  let current = [...variables.keys()].at(-1);
  const doing = steps.map(({ action, node, sql, file, why }, at) => {
    const heading = `Step ${at + 1} of ${steps.length}`;
    const comment = printable(`-- ${heading}: ${action} on ${node}${file === undefined ? '' : ` (${file})`}. ${why}`);
    if (sql === undefined) {
      const request = `${heading}: ${action} the application's writes. ${why} Press Enter once that is done. `;
      return [comment, `\\prompt ${psqlText(request)} replint_answer`];
    }
    const move = node === current ? [] : [connect(node)];
    current = node;
    return [comment, ...move, `\\echo ${psqlText(heading)}`, sql.trimEnd()];
  });

  const warnings = steps.flatMap((step, at) =>
    isLossy(step) ? printable(`-- Before you do, read step ${at + 1}. ${step.why}`) : [],
  );
  const head = [
    `-- Run with: ${usage}`,
    ...warnings,
    '\\set ON_ERROR_STOP on',
    '\\set AUTOCOMMIT on',
    '\\set ECHO none',
  ];
  return `${[head, ...checking, ...doing].map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

/** The psql variable for each node. Its name can have only letters, digits and underscores. */
export function variablesOf(nodes: readonly string[]): Map<string, string> {
  const variables = new Map<string, string>();
  for (const node of nodes) {
    let name = node.replace(/\W/g, '_');
    while ([...variables.values()].includes(name)) name += '_';
    variables.set(node, name);
  }
  return variables;
}

function distinctFromEarlier(node: string, index: number, count: number): string[] {
  if (count < 2) return [];
  const remember = `SELECT ${DATABASE_ID} AS replint_node_${index} \\gset`;
  if (index === 0) return [remember];
  const earlier = Array.from({ length: index }, (_, at) => `:'replint_node_${at}'`).join(', ');
  return [
    remember,
    `SELECT :'replint_node_${index}' IN (${earlier}) AS replint_is_repeated \\gset`,
    `\\if :replint_is_repeated\n${refusal(`This is not ${node}: another node has the same database.`)}\n\\endif`,
  ];
}

function refusal(message: string): string {
  return doBlock([raise(message)]);
}

function raise(message: string): string {
  return `RAISE EXCEPTION USING MESSAGE = ${quoteLiteral(message)};`;
}

/** An argument of a backslash command, in which psql expands no variable and runs no backquoted command. */
function psqlText(text: string): string {
  return `'${printable(text).replace(/['\\]/g, '$&$&')}'`;
}
