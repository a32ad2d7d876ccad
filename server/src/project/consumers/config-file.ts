import type { Edit } from '../../base/edits';
import { LIMITS, PastLimit } from '../../base/limits';
import { type SourceFile, type Span, textOf } from '../../base/source';
import { hideInReports, namesSecret } from '../../postgres/secrets';
import { type Directive, readDirective } from '../config/directives';
import { traitsOf } from '../layout/traits';
import type { CodeFeatures, Script } from '../plan';
import { type Connector, connectorsIn } from './connector';
import { type Entry, isConfigEdit, type Parsed } from './entry';
import { leadOf } from './formats/contents';
import { readJson } from './formats/json';
import { readProperties } from './formats/properties';
import { readYaml } from './formats/yaml';
import { type ClusterResource, type PublicationResource, resourcesIn, type SubscriptionResource } from './resources';
import { Template } from './template';

/** What a config declares. */
export type Consumer = Connector | PublicationResource | SubscriptionResource;

/** Why nothing in a config is reviewed. A template need not parse, so it is only not followed. */
export interface ConfigProblem {
  readonly kind: 'malformed' | 'template' | 'past-limit';
  readonly span: Span;
  /** A phrase, such as "not valid JSON: comma expected". */
  readonly reason: string;
}

const READERS = { json: readJson, yaml: readYaml, properties: readProperties };

/** A file that declares connectors or an operator's resources. As a script it is empty: its SQL depends on the catalog. */
export class ConfigFile implements Script, CodeFeatures {
  readonly entries = [];
  readonly downStatements = [];
  readonly traits = traitsOf('');
  readonly code: CodeFeatures = this;
  readonly format: keyof typeof READERS;
  readonly directives: readonly Directive[];
  /** With a `problem`, these are what could be made out, for the editor's sake. */
  readonly consumers: readonly Consumer[];
  readonly clusters: readonly ClusterResource[];
  readonly problem: ConfigProblem | undefined;
  readonly #values: readonly Entry[];

  constructor(readonly file: SourceFile) {
    this.format = /\.json$/i.test(file.path) ? 'json' : /\.properties$/i.test(file.path) ? 'properties' : 'yaml';
    const template = new Template(file.text.length > LIMITS.configBytes ? '' : file.text);
    const { entries, comments, error, isPastLimit } = this.#parse(template);
    this.#values = entries.map((entry) => (template.fills(entry.span) ? { ...entry, value: undefined } : entry));
    this.problem = error && {
      ...error,
      kind: isPastLimit ? 'past-limit' : template.hasTags ? 'template' : 'malformed',
    };
    this.directives = comments.flatMap(directiveIn);
    const document = { entries: this.#values, template };
    const resources = resourcesIn(file, document);
    this.clusters = resources.filter((resource) => resource.kind === 'cluster');
    this.consumers = [...resources.filter((resource) => resource.kind !== 'cluster'), ...connectorsIn(file, document)];
    const secrets = entries.filter(({ key }) => namesSecret(textOf(key)));
    const doubtful = error ? doubtfulLine(error.span) : [];
    hideInReports(file, [...secrets.flatMap(({ contents }) => contents?.whole ?? []), ...doubtful]);
  }

  #parse({ text }: Template): Parsed & { isPastLimit?: boolean } {
    const { file } = this;
    try {
      if (file.text.length > LIMITS.configBytes)
        throw new PastLimit(`it is larger than the limit of ${LIMITS.configBytes / 2 ** 20} MB for a config`);
      return READERS[this.format](text, { file, start: 0, end: text.length }, '');
    } catch (error) {
      if (!(error instanceof PastLimit || error instanceof RangeError)) throw error;
      const reason = error instanceof PastLimit ? error.message : 'it nests too deeply';
      return { entries: [], comments: [], error: { span: { file, start: 0, end: 0 }, reason }, isPastLimit: true };
    }
  }

  run(): void {
    // The replay asks each consumer for its SQL, after the last migration.
  }

  fit(edit: Edit): Edit[] | undefined {
    return isConfigEdit(edit) ? [edit] : undefined;
  }

  /** The line that the comment ends, or else the entry below it with all that it holds. */
  coveredBy({ span }: Directive): readonly Span[] {
    const { file } = this;
    if (leadOf(span).trim() !== '') return [file.lineSpan(file.positionAt(span.start).line)];
    const below = this.#values.filter(({ key }) => key.start >= span.end);
    const start = below.reduce((first, { key }) => Math.min(first, key.start), Infinity);
    const { end: lineEnd } = file.lineSpan(file.positionAt(start).line);
    // A map starts with its first key, and a comment above that key means the key alone.
    const onLine = below.filter(({ key, span: value }) => key.start <= lineEnd && key.end <= value.start);
    return (onLine.length > 0 ? onLine : below.filter(({ key }) => key.start <= lineEnd)).map((entry) => ({
      file,
      start: Math.min(start, entry.span.start),
      end: Math.max(entry.key.end, entry.span.end),
    }));
  }

  /** Undefined in JSON, whose readers refuse comments. */
  commentAbove(offset: number, text: string): Edit | undefined {
    const { file } = this;
    const entry = this.#values.findLast(({ span }) => span.start <= offset && offset <= span.end);
    const isInJson = this.format === 'json' || entry?.path.includes('.json.');
    if (isInJson) return undefined;
    const line = file.lineSpan(file.positionAt(Math.min(offset, entry?.key.start ?? offset)).line);
    const indent = /^[ \t]*/.exec(textOf(line))?.[0] ?? '';
    return { span: { ...line, end: line.start }, text: `${indent}# ${text}${file.eol}` };
  }
}

/** Where the parser lost its way on or just below a secret's line, it cannot tell which text is the secret. */
function doubtfulLine({ file, start }: Span): Span[] {
  const { line } = file.positionAt(start);
  const own = file.lineSpan(line);
  return namesSecret(file.text.slice(file.lineSpan(Math.max(0, line - 1)).start, own.end)) ? [own] : [];
}

function directiveIn(comment: Span): Directive[] {
  const { file, start } = comment;
  // `readDirective` knows SQL's comments, whose mark is two characters long.
  const lead = /^(?:\/[/*]|[#!])/.exec(textOf(comment))?.[0].length ?? 0;
  const text = `--${textOf(comment).slice(lead)}`;
  const directive = readDirective(text, { file, start: start + lead - 2, end: comment.end });
  if (!directive) return [];
  if (['ignore', 'ignore-file', 'malformed'].includes(directive.kind)) return [{ ...directive, span: comment }];
  return [{ kind: 'malformed', span: comment, problem: `replint-${directive.kind} means nothing in a config.` }];
}
