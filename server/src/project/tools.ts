/** What a migration tool does with its files. */
export interface Tool {
  readonly name: string;
  /** How to run a file outside a transaction, as a sentence; undefined where the tool has no way. */
  readonly optOutAdvice: string | undefined;
}

export interface NewMigration {
  path: string;
  text: string;
}
