import type { Edit } from '../base/edits';
import type { SourceFile, Span } from '../base/source';
import type { Statement } from '../sql/command';
import { type SplitItem, statementsIn } from '../sql/split';
import type { Directive } from './config/directives';
import type { DatabaseView } from './database-view';
import type { Include } from './layout/includes';
import type { Traits } from './layout/traits';
import type { Folder, Tool } from './tools/tools';

/** Databases that are reviewed together, and the files that build them. */
export interface Plan {
  /** An id that stays the same while the plan's files are edited. */
  readonly key: string;
  readonly histories: readonly History[];
  /** The scripts of its folder, itself included, whose tables a lone script may use. */
  readonly siblingScripts: readonly Script[];
  readonly options: PlanOptions;
}

/** Files that run one after another. Nothing is known about the order between two histories. */
export interface History {
  /** The node on which the files start, until a directive moves them. */
  readonly node: string;
  /** The nodes, by path, of files whose names put them on another one. */
  readonly otherNodes: ReadonlyMap<string, string>;
  /** Where its next migration would go; undefined for a lone script or a dump. */
  readonly folder: string | undefined;
  readonly tool: Tool | undefined;
  /** That folder as its tool sees it, with the files that do not run. */
  readonly toolFolder?: Folder;
  readonly scripts: readonly Script[];
}

/** A file, cut into what runs. */
export interface Script {
  readonly file: SourceFile;
  /** What runs going up, in order. */
  readonly entries: readonly ScriptEntry[];
  /** The down part, which does not count towards the final state. */
  readonly downStatements: readonly Statement[];
  readonly directives: readonly Directive[];
  readonly traits: Traits;
  /** Set for a migration in code. */
  readonly code?: CodeFeatures;
}

/** What a migration in code has that a file of SQL has not. */
export interface CodeFeatures {
  /** Does ahead of time the part of `run` that does not depend on the database. */
  parse?(): void;
  /** Follows it against a database that takes each entry at once. The script's `entries` are those of the latest run. */
  run(database: DatabaseView, take: (entry: ScriptEntry) => void): void;
  /** An edit of SQL as edits of the file's strings; undefined where it cannot be made there. */
  fit(edit: Edit): Edit[] | undefined;
  /** The code that a directive in one of the language's own comments applies to. */
  coveredBy(directive: Directive): readonly Span[] | undefined;
  /** Adds such a comment above the code at an offset. */
  commentAbove(offset: number, text: string): Edit | undefined;
}

export type ScriptEntry =
  | Statement
  | { kind: 'directive'; directive: Directive }
  /** psql's `\if` and `\endif`. */
  | Extract<SplitItem, { kind: 'branch' }>
  /** A shell script starts psql anew, on the database that its file starts in. */
  | { kind: 'session' }
  | Section;

/** Starts a part of a file that its tool runs on its own. */
export interface Section {
  kind: 'section';
  /** The tool runs it in a transaction block. */
  wrapped: boolean;
  /** The tool may skip it. */
  isConditional: boolean;
  /** The text of the context or the preconditions that decide whether it runs. */
  guard?: string;
  /** Why the tool itself refuses a CREATE or DROP SUBSCRIPTION here, whatever the server would say. */
  refusal?: { message: string; advice: string };
  /** The side that a Liquibase context names. */
  node: string | undefined;
}

export interface PlanOptions {
  /** The version of a node that has no directive with one. */
  versionOf(node: string): number;
  /** The node that lists this host in replint.json. */
  nodeOfHost(host: string): string | undefined;
  /** Whether something outside the files publishes this table. */
  isAssumedPublished(schema: string, table: string): boolean;
  readonly assumesPublished: boolean;
  /** Whether replint.json, or a product's own name for it, says that something other than PostgreSQL reads this publication. */
  hasOtherConsumer(publication: string): boolean;
  /** Whether the file has yet to be deployed: the newest migration of its history, or one that `--since` selects. */
  isNew(file: SourceFile): boolean;
  /** Nothing states which files are new, so `isNew` takes the newest migration to be. */
  readonly guessesNew: boolean;
  /** The script that `\i` or `\ir` in a file names, which is the same object until its text changes. */
  includedScript(from: SourceFile, include: Include): Script | undefined;
}

/** A SQL file that runs in no history, or not in that of its folder. */
export interface LeftOut {
  readonly path: string;
  /** A phrase, such as "it undoes a migration". */
  readonly reason: string;
}

/** The statements that run going up. */
export function statementsOf(script: Script | undefined): Statement[] {
  return statementsIn(script?.entries ?? []);
}
