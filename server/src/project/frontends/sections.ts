// Works out which of a file's statements share a transaction, from how the tool wraps and sends them.
import type { Statement } from '../../sql/command';
import { statementsIn } from '../../sql/split';
import type { ScriptEntry, Section } from '../plan';
import type { FilePart, Sending, Tool } from '../tools/tools';
import { isMaintenance, refusesTransaction, transactionVerbOf } from '../tools/transactions';

/** A stretch of a file that its tool runs on its own, such as a changeset. */
export interface Part {
  readonly heading: string;
  readonly node: string | undefined;
  isConditional: boolean;
  guard?: string;
  readonly batches: Batch[];
}

/** What lies between two of the tool's separators. */
export interface Batch {
  /** The file asks for it to be sent as one string, whatever the tool does otherwise. */
  readonly isOneString: boolean;
  readonly entries: Exclude<ScriptEntry, Section>[];
}

/** The part's entries, with a section wherever a transaction starts or ends without a statement saying so. */
export function entriesOfPart(
  { heading, node, isConditional, guard, batches }: Part,
  tool: Tool,
  file: Pick<FilePart, 'text' | 'name' | 'folder'>,
): ScriptEntry[] {
  const statements = batches.map((batch) => statementsIn(batch.entries));
  const part: FilePart = { ...file, heading, statements: statements.flat() };
  const refusal = tool.refuses?.(part);
  const isWrapped = tool.wraps?.(part) ?? false;
  const sending = tool.sends?.(part) ?? 'statements';
  const entries: ScriptEntry[] = [];
  const startSection = (wrapped: boolean): void =>
    void entries.push({ kind: 'section', wrapped, isConditional, guard, node, refusal });

  startSection(isWrapped);
  /** A BEGIN, the tool's or the file's, has had no COMMIT yet. */
  let isInBlock = isWrapped;
  let isInImplicit = false;
  for (const [at, batch] of batches.entries()) {
    const isSeveral = (statements[at]?.length ?? 0) > 1;
    for (const entry of batch.entries) {
      if (entry.kind !== 'statement') {
        entries.push(entry);
        continue;
      }
      // Supabase ends the pipeline for these, and under any other tool they fail.
      if (isInImplicit && sending === 'pipeline' && isMaintenance(entry)) {
        startSection(false);
        isInImplicit = false;
      }
      if (!isInBlock && !isInImplicit && isSeveral && opensImplicit(entry, batch.isOneString ? 'string' : sending)) {
        startSection(true);
        isInImplicit = true;
      }
      entries.push(entry);
      const verb = transactionVerbOf(entry);
      if (verb === undefined) continue;
      isInImplicit = false;
      isInBlock = verb === 'begin' || (isWrapped && tool.beginsAgain === true);
      if (verb === 'end' && isInBlock) startSection(true);
    }
    if (isInImplicit && at < batches.length - 1) startSection(false);
    isInImplicit = false;
  }
  return entries;
}

function opensImplicit(statement: Statement, sending: Sending): boolean {
  return sending === 'string' || (sending === 'pipeline' && !refusesTransaction(statement));
}
