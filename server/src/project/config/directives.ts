import * as v from 'valibot';
import type { Span } from '../../base/source';
import { didYouMean } from '../../base/spelling';
import { readVersion, versionProblem } from '../../postgres/versions';
import type { Name } from '../../sql/command';

/** A `-- replint-...` comment. The span is the whole comment. */
export type Directive = { span: Span } & (
  | { kind: 'node'; node: string; version: number | undefined }
  | { kind: 'ignore' | 'ignore-file'; rules: Name[] }
  /** The file is a whole catalog, so what it lacks is absent. */
  | { kind: 'snapshot' }
  /** `-- replint-server-version 17`: where a snapshot came from. A flag, a setting and replint.json outrank it. */
  | { kind: 'server-version'; version: number }
  /** `-- replint-subscription {"name": ..., "enabled": ..., "tables": [[schema, table], ...]}`, after its CREATE. */
  | {
      kind: 'subscription';
      name: string;
      enabled: boolean;
      tables: [schema: string, table: string][];
      publisher?: string | null;
    }
  | { kind: 'malformed'; problem: string }
);

const KINDS = ['node', 'ignore', 'ignore-file', 'snapshot', 'server-version', 'subscription'];
const DIRECTIVE = /^((?:--+|\/\*+)\s*replint-)([\w-]*)([^]*?)(?:\*\/)?$/i;

const SubscriptionState = v.object({
  name: v.string(),
  enabled: v.boolean(),
  tables: v.array(v.strictTuple([v.string(), v.string()])),
  publisher: v.optional(v.nullable(v.string())),
});

/** Reads a `replint-` comment. Gives undefined for an ordinary one. */
export function readDirective(comment: string, span: Span): Directive | undefined {
  const [, lead, written = '', rest = ''] = DIRECTIVE.exec(comment) ?? [];
  if (lead === undefined) return undefined;
  const kind = written.toLowerCase();
  const malformed = (problem: string): Directive => ({ kind: 'malformed', span, problem });
  // A reason may follow a second `--` or a colon and a space.
  const body = rest.replace(/^:/, ' ').replace(/(?:--|:\s|\s[-\u2013\u2014#(])[^]*/, '');
  const [first, second, ...extra] = body.split(/\s+/).filter(Boolean);
  switch (kind) {
    case 'ignore':
    case 'ignore-file': {
      const at = span.start + lead.length + written.length;
      const rules = [...body.matchAll(/[^\s,]+/g)].map(({ index, 0: word }) => ({
        name: word.toLowerCase(),
        span: { file: span.file, start: at + index, end: at + index + word.length },
      }));
      return rules.length > 0 ? { kind, span, rules } : malformed(`replint-${kind} needs the id of a rule.`);
    }
    case 'node': {
      const version = second === undefined ? undefined : readVersion(second);
      if (first === undefined || extra.length > 0)
        return malformed('replint-node takes a name and, if you like, a version.');
      if (second !== undefined && version === undefined) return malformed(versionProblem(second));
      return { kind, span, node: first, version };
    }
    case 'server-version': {
      const version = readVersion(first ?? '');
      return version === undefined ? malformed(versionProblem(first ?? '')) : { kind, span, version };
    }
    case 'snapshot':
      return { kind, span };
    case 'subscription': {
      const state = v.safeParse(v.pipe(v.string(), v.parseJson(), SubscriptionState), rest);
      return state.success
        ? { kind, span, ...state.output }
        : malformed('replint-subscription needs the JSON that replint pull writes.');
    }
    default:
      return malformed(
        `replint-${written} is no directive.${didYouMean(
          `replint-${kind}`,
          KINDS.map((known) => `replint-${known}`),
        )}`,
      );
  }
}
