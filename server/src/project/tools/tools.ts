import type { SourceFile } from '../../base/source';
import type { Statement } from '../../sql/command';
import type { SortKey } from './order';

/** What a migration tool does with its files. All that Replint knows of a tool is in its row of `TOOLS`. */
export interface Tool {
  readonly name: string;

  /** Text that only this tool's files hold. */
  readonly mark?: RegExp;
  /** Other signs that a folder is this tool's. */
  readonly owns?: (folder: Folder) => boolean;
  /** The ends of the paths, with forward slashes, of the tool's own files. They are read beside the SQL. */
  readonly ownFiles?: RegExp;
  /** The files and folders that one of its own files names, each as the paths where it may be. */
  readonly referencesIn?: (file: SourceFile) => string[][];
  /** Finds those of the tool's histories that span several folders. */
  readonly gather?: (candidates: Candidates) => Gathering[];

  /** Which files run going up, by path within the folder. By default, those with a version prefix or a mark. */
  readonly runs?: RegExp;
  readonly order: SortKey;
  /** Corrects what `runs` and `order` give, as a journal or a baseline does. */
  readonly select?: (folder: Folder, runs: readonly string[]) => Selection | undefined;
  /** Files that run again and again, and so are never the newest migration. */
  readonly repeatable?: RegExp;

  readonly syntax?: Syntax;
  /** Whether the tool opens a transaction around a part of a file. By default it does not. */
  readonly wraps?: (part: FilePart) => boolean;
  /** After a COMMIT in a wrapped part the driver opens another transaction, as JDBC does. */
  readonly beginsAgain?: boolean;
  /** By default, one statement at a time. */
  readonly sends?: (part: FilePart) => Sending;
  /** Why the tool itself refuses to create or drop a subscription in this part. */
  readonly refuses?: (part: FilePart) => { message: string; advice: string } | undefined;
  /** How to run a statement outside a transaction, as a sentence; undefined where no file can ask for that. */
  readonly optOutAdvice?: string;

  readonly writing?: Writing;
}

/**
 * In a `string` of several statements, all are in an implicit transaction. In a `pipeline` the first is in none,
 * and one that refuses a transaction commits at once.
 */
export type Sending = 'statements' | 'string' | 'pipeline';

/** The comments and other text by which a tool cuts a file. */
export interface Syntax {
  /** Starts a part that runs going up. */
  readonly up?: RegExp;
  readonly down?: RegExp;
  /** Ends what is sent as one. */
  readonly separator?: RegExp;
  /** Starts statements that are sent as one string, up to the next separator. */
  readonly block?: RegExp;
  /** Outside a block, statements are sent as one string up to a semicolon that ends a line. */
  readonly sendsLines?: boolean;
  /** Makes the part that holds it one that the tool may skip. */
  readonly condition?: RegExp;
  /** In a file with the tool's mark, nothing runs before the first `up`. */
  readonly skipsPreamble?: boolean;
  /** What the comment that starts a part says of where and whether it runs. */
  readonly readHeading?: (heading: string) => {
    runs: boolean;
    isConditional: boolean;
    guard?: string;
    node: string | undefined;
  };
  /** The text with the tool's own delimiters and escapes made SQL. Every character keeps its offset. */
  readonly toSql?: (text: string, heading: string) => string;
}

/** How a tool's new migrations are named and written. */
export interface Writing {
  /** A new migration is in the language of the others. */
  readonly isCode?: boolean;
  /** The whole path within the folder, where names have no version in order. */
  readonly name?: (names: readonly string[], slug: string) => string;
  /** A version, where the tool takes each one only once. */
  readonly version?: RegExp;
  /** Whether the tool's own file will list the migration, so that its name does not decide when it runs. */
  readonly isListed?: (folder: Folder) => boolean;
  /** The order that a new name has to be last in, where that is not the tool's usual one. */
  readonly order?: (folder: Folder) => SortKey;
  /** A name without its folder and extension, where the newest migration's is no model. */
  readonly stem?: (version: string, title: string) => string;
  /** A statement as the file must have it, so that the tool sends it whole. */
  readonly statement?: (sql: string, folder: Folder) => string;
  /** The file's text around its statements. */
  readonly template?: (sql: string, draft: Draft) => string;
  /** The other files that the migration needs, and the tool's own files once they list it. */
  readonly companions?: (migration: NewMigration, draft: Draft) => NewMigration[];
}

/** A migration that is being written. */
export interface Draft {
  readonly path: string;
  readonly folder: Folder;
  /** It must run outside a transaction. */
  readonly isAlone: boolean;
  readonly now: Date;
  /** The migrations that were written just before it, and that `folder` does not know of. */
  readonly earlier: readonly NewMigration[];
  /** The text of a file, as those migrations leave it. */
  read(path: string): string | undefined;
}

/** A file of a new migration. */
export interface NewMigration {
  path: string;
  text: string;
  /** Set on a file that holds the SQL, as against a down file or the tool's own. */
  isMigration?: boolean;
  /** Set where `text` replaces that of a file which exists: the tool's journal, plan, changelog or checksums. */
  formerText?: string;
}

/** Every file that was read, by absolute path, excluded ones too. */
export interface KnownFiles {
  get(path: string): SourceFile | undefined;
  /** The paths in a folder and its subfolders, sorted as text. */
  below(folder: string): string[];
  /** The tools' own files whose paths end like this. */
  ownFiles(pattern: RegExp): SourceFile[];
  /** The tools' own files of such a name in a folder and above it, nearest first. */
  upwards(folder: string, name: RegExp): SourceFile[];
  /** Asks about the text of a migration. An edit that changes the answer lays the project out anew. */
  ask<Answer>(path: string, question: (text: string) => Answer): Answer | undefined;
}

export interface Candidates {
  /** The migrations and scripts that no history has yet. */
  readonly paths: readonly string[];
  readonly files: KnownFiles;
  /** replint.json puts all of them on one node. */
  readonly isOneDatabase: boolean;
}

/** The files of one history, with those that lie among them and do not run. */
export interface Gathering {
  readonly path: string;
  readonly paths: readonly string[];
  /** The tool's own file that lists them. */
  readonly index?: string;
}

export interface Folder {
  readonly path: string;
  /** Its migrations and scripts, by path within it. */
  readonly names: readonly string[];
  readonly index: string | undefined;
  readonly files: KnownFiles;
  /** The text of a file, by path from the folder. */
  read(name: string): string | undefined;
}

/** Names are paths within the folder. */
export interface Selection {
  readonly runs: readonly string[];
  /** The files that are not worth a review, each with the reason. */
  readonly unused?: ReadonlyMap<string, string>;
  /** The name of the file that lists all that runs. */
  readonly listedBy?: string;
  /** What that file says of a migration, in the form of the tool's headings. */
  readonly headings?: ReadonlyMap<string, string>;
}

/** A stretch of a file that the tool runs as one. */
export interface FilePart {
  /** The text of the whole file. */
  readonly text: string;
  readonly name: string;
  /** The comment that starts it, or nothing. */
  readonly heading: string;
  readonly statements: readonly Statement[];
  readonly folder: Folder;
}
