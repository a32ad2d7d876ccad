import {
  findNodeAtLocation,
  type JSONPath,
  type Node,
  parse,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import * as v from 'valibot';
import { SourceFile, type Span } from '../../base/source';
import { didYouMean } from '../../base/spelling';
import { OLDEST_VERSION } from '../../postgres/versions';

export const CONFIG_NAME = 'replint.json';

const described = <Schema extends v.GenericSchema>(
  schema: Schema,
  description: string,
): v.OptionalSchema<v.GenericSchema<v.InferInput<Schema>, v.InferOutput<Schema>>, undefined> =>
  v.optional(v.pipe(schema, v.description(description)));

const Version = v.pipe(v.number(), v.integer(), v.minValue(OLDEST_VERSION));
const Texts = v.array(v.pipe(v.string(), v.nonEmpty()));
const Level = v.picklist(['error', 'warning', 'info', 'off']);

export interface NodeConfig {
  files?: string[];
  hosts?: string[];
  pgVersion?: number;
}

export interface Config {
  pgVersion?: number;
  nodes?: Record<string, NodeConfig>;
  externalConsumers?: string[];
  assumePublished?: string[];
  rules?: Record<string, v.InferOutput<typeof Level> | undefined>;
  exclude?: string[];
  ignore?: { files: string[]; rules: string[] }[];
}

const NODE_FIELDS = {
  files: described(Texts, 'Folders, files or globs, relative to this file, in the order in which they run.'),
  hosts: described(Texts, 'Host names by which subscriptions reach this node.'),
  pgVersion: described(Version, "This node's major version of PostgreSQL."),
};

function configFields(ruleIds: readonly string[]): v.ObjectEntries {
  const ignoreFields = {
    files: v.pipe(Texts, v.description('Folders, files or globs, relative to this file.')),
    rules: v.pipe(v.array(v.picklist(ruleIds)), v.description('The rules to silence there.')),
  };
  return {
    $schema: v.optional(v.string()),
    pgVersion: described(Version, 'The major version of PostgreSQL, for nodes that name none.'),
    nodes: described(
      v.record(v.string(), v.strictObject(NODE_FIELDS)),
      'The databases, by name, and the files that build each.',
    ),
    externalConsumers: described(Texts, 'Publications that something other than PostgreSQL reads. * matches any text.'),
    assumePublished: described(
      Texts,
      'Tables that are published outside the files, as schema.table. * matches any text.',
    ),
    rules: described(
      v.strictObject(Object.fromEntries(ruleIds.map((id) => [id, v.optional(Level)]))),
      'A severity for each rule, or "off".',
    ),
    exclude: described(Texts, 'Folders, files or globs that are neither replayed nor reviewed.'),
    ignore: described(
      v.array(v.strictObject(ignoreFields)),
      'Findings to silence in files that may not be edited. The files are still replayed.',
    ),
  };
}

/** schemas/replint.schema.json is made from this. */
export function configSchema(ruleIds: readonly string[]): v.GenericSchema<unknown, Config> {
  return v.strictObject(configFields(ruleIds));
}

/** A fault in a replint.json: in the value at a path, in the last key of that path, or at an offset. */
export class ConfigError extends Error {
  constructor(
    message: string,
    private readonly place: JSONPath | Pick<ParseError, 'offset' | 'length'>,
    private readonly isInKey = false,
  ) {
    super(message);
  }

  spanIn(file: SourceFile): Span {
    const { place } = this;
    const { offset = 0, length = 0 } = (Array.isArray(place) ? this.#nodeAt(place, file.text) : place) ?? {};
    return { file, start: offset, end: offset + length };
  }

  #nodeAt(path: JSONPath, text: string): Node | undefined {
    const root = parseTree(text);
    const node = root && findNodeAtLocation(root, path);
    // A missing key is a fault of the object that lacks it.
    if (!node) return root && findNodeAtLocation(root, path.slice(0, -1));
    return this.isInKey ? node.parent?.children?.[0] : node;
  }
}

/** Throws a `ConfigError` for the first fault. */
export function parseConfig(text: string, ruleIds: readonly string[]): Config {
  const json = parseJson(text);
  if (Array.isArray(json)) throw new ConfigError('it must hold an object, not an array', []);
  const result = v.safeParse(configSchema(ruleIds), json, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const path = issue.path?.map(({ key }) => (typeof key === 'number' ? key : String(key))) ?? [];
  throw new ConfigError(describe(issue, ruleIds), path, issue.expected === 'never');
}

/** JSON as editors' own settings files have it, with comments and trailing commas. */
export function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const json: unknown = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return json;
  const reason = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  const { line } = new SourceFile(CONFIG_NAME, text).positionAt(first.offset);
  throw new ConfigError(`not valid JSON: ${reason} on line ${line + 1}`, first);
}

function describe(issue: v.BaseIssue<unknown>, ruleIds: readonly string[]): string {
  const path = issue.path?.map(({ key }) => String(key)) ?? [];
  const place = path.length > 0 ? `"${path.join('.')}"` : 'the file';
  const isUnknownKey = issue.expected === 'never';
  if (path.includes('rules') && (path[0] === 'rules' ? isUnknownKey : issue.type === 'picklist')) {
    return `unknown rule "${String(issue.input)}".${didYouMean(String(issue.input), ruleIds)}`;
  }
  if (isUnknownKey) {
    const known = Object.keys(path.length === 1 ? configFields([]) : { ...NODE_FIELDS, rules: 0 });
    return `unknown key ${place}.${didYouMean(String(issue.input), known)}`;
  }
  if (issue.type === 'non_empty') return `${place} is empty`;
  if (issue.input === undefined) return `${place} is missing`;
  return `${place} must be ${issue.expected?.replace(/^[A-Z]/, (initial) => `an ${initial.toLowerCase()}`) ?? 'a whole number'}, not ${issue.received}`;
}
