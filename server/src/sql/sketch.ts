/** A name in which a placeholder stands for any text. */
export interface NamePattern {
  readonly schema: string | undefined;
  readonly name: string;
}

/** What can be told of a statement that cannot be parsed, or whose names are unknown. Any part may be a placeholder. */
export interface Sketch {
  readonly verb: string;
  /** The kind of object, such as `table`. */
  readonly object: string;
  /** The objects that the statement names. For CREATE INDEX, this is the table. */
  readonly targets: readonly NamePattern[];
  /** The tables that it lists after the target, as ALTER PUBLICATION does. */
  readonly members: readonly NamePattern[];
  /** The keywords, names and strings after the targets. */
  readonly words: readonly string[];
}
