import { readVersion } from './directives';
import { TOOLS } from './tools';

/**
 * What a glance at a file's text shows. It decides only where the file belongs and whether it is worth replaying,
 * so that an edit that leaves these alone moves no file.
 */
export interface Traits {
  /** The tool whose marks it carries. */
  readonly markedBy: string | undefined;
  /** False only if it cannot hold anything that a rule or a directive is about. */
  readonly mayConcernReplication: boolean;
  readonly createsTable: boolean;
  readonly createsPublication: boolean;
  readonly createsSubscription: boolean;
  readonly namesItsNodes: boolean;
  readonly isOtherDialect: boolean;
  /** The server that pg_dump or `replint pull` read. */
  readonly dumpedFrom: number | undefined;
}

const ANY_MARK = new RegExp(TOOLS.flatMap(({ mark }) => mark?.source ?? []).join('|'), 'im');
// Loose enough for a misspelt keyword.
const REPLICATION = /pub[a-z]{0,4}cat|publi[a-z]{0,4}on|sub[a-z]{0,5}pti|subsc|replic|replint-/i;
const OTHER_DIALECT =
  /\bauto_?increment\b|\bengine\s*=|^pragma\s|\bwithout\s+rowid\b|\btable\s+(?:if\s+not\s+exists\s+)?[`[]/im;
// "Create subscription plans" is a common comment.
const CREATE_SUBSCRIPTION = /\bcreate\s+subscription\s+(?:"[^"]*"|\{\{.*?\}\}|\S+)\s+(?:--.*\n\s*)*connection\b/i;
const DUMP_HEADER = /^-- (?:Dumped from database version|replint-server-version) (\d+)/m;

export function traitsOf(text: string): Traits {
  const mayConcernReplication = REPLICATION.test(text);
  const createsPublication = mayConcernReplication && /\bcreate\s+publication\b/i.test(text);
  const mark = ANY_MARK.exec(text)?.[0];
  return {
    markedBy: mark && TOOLS.find((tool) => tool.mark?.test(mark))?.name,
    mayConcernReplication,
    createsTable: /\bcreate\s+table\b/i.test(text),
    createsPublication,
    createsSubscription: mayConcernReplication && CREATE_SUBSCRIPTION.test(text),
    namesItsNodes: mayConcernReplication && /--\s*replint-node\b/i.test(text),
    isOtherDialect: !createsPublication && OTHER_DIALECT.test(text),
    dumpedFrom: readVersion(DUMP_HEADER.exec(text.slice(0, 2000))?.[1] ?? ''),
  };
}
