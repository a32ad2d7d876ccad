import { readVersion } from '../../postgres/versions';
import { TOOLS } from '../tools';
import { type Include, includesOf } from './includes';

/**
 * What a glance at a file's text shows. It decides only where the file belongs and whether it is worth replaying,
 * so that an edit that leaves these alone moves no file.
 */
export interface Traits {
  /** Whether it is a migration in code. */
  readonly isCode?: boolean;
  /** The tool whose marks it carries. */
  readonly markedBy: string | undefined;
  /** False only if it cannot hold anything that a rule or a directive is about. */
  readonly mayConcernReplication: boolean;
  readonly createsTable: boolean;
  readonly createsPublication: boolean;
  readonly createsSubscription: boolean;
  readonly namesItsNodes: boolean;
  readonly includes: readonly Include[];
  /** The server that pg_dump or `replint pull` read. */
  readonly dumpedFrom: number | undefined;
}

const ANY_MARK = new RegExp(TOOLS.flatMap(({ mark }) => mark?.source ?? []).join('|'), 'im');
// Loose enough for a misspelt keyword.
const REPLICATION = /pub[a-z]{0,4}cat|publi[a-z]{0,4}on|sub[a-z]{0,5}pti|subsc|replic|replint-/i;
// Each starts at a mention of replication, so the text before the first need not be searched.
const CREATE_PUBLICATION = /publication\b(?<=\bcreate\s+publication)/gi;
// "Create subscription plans" is a common comment.
const CREATE_SUBSCRIPTION =
  /subscription(?<=\bcreate\s+subscription)\s+(?:"[^"]*"|\{\{.*?\}\}|\S+)\s+(?:--.*\n\s*)*connection\b/gi;
const NODE_DIRECTIVE = /replint-node\b(?<=--\s*replint-node)/gi;
const DUMP_HEADER = /^-- (?:Dumped from database version|replint-server-version) (\d+)/m;

export function traitsOf(text: string): Traits {
  const firstMention = text.search(REPLICATION);
  const mayConcernReplication = firstMention >= 0;
  const has = (phrase: RegExp): boolean => {
    phrase.lastIndex = firstMention;
    return mayConcernReplication && phrase.test(text);
  };
  const mark = ANY_MARK.exec(text)?.[0];
  return {
    markedBy: mark && TOOLS.find((tool) => tool.mark?.test(mark))?.name,
    mayConcernReplication,
    createsTable: /\bcreate\s+(?:unlogged\s+)?table\b/i.test(text),
    createsPublication: has(CREATE_PUBLICATION),
    createsSubscription: has(CREATE_SUBSCRIPTION),
    namesItsNodes: has(NODE_DIRECTIVE),
    includes: includesOf(text),
    dumpedFrom: readVersion(DUMP_HEADER.exec(text.slice(0, 2000))?.[1] ?? ''),
  };
}

/** Code may get its SQL from other files, and a tool's marks mean nothing in it. */
export function traitsOfCode(text: string): Traits {
  const createsSubscription = /\bcreate\s+subscription\s[^]{0,200}?\bconnection\b/i.test(text);
  return {
    ...traitsOf(text),
    isCode: true,
    markedBy: undefined,
    mayConcernReplication: true,
    createsSubscription,
    includes: [],
  };
}
