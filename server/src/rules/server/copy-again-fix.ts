import { inflect, listOf } from '../../base/wording';
import type { Fix } from '../../changes/fix';
import { copyAgain } from '../../changes/remedies/copy-again';
import { sqlNameOf } from '../../postgres/database-object';
import { quoteName } from '../../postgres/quote';
import { type LiveServer, type Reader, stepsFix } from './pair-rule';

/** Emptying a table takes away the rows of every subscription that fills it, so those are all copied again. */
export function copyAgainFix({ node, readers }: LiveServer, reader: Reader): Fix {
  const tablesOf = ({ tables }: Reader): string[] => tables.map(sqlNameOf);
  const neighbours = readers.filter((each) => each.node === reader.node);
  const group = new Set([reader]);
  for (const member of group) {
    const tables = new Set(tablesOf(member));
    for (const other of neighbours) if (tablesOf(other).some((table) => tables.has(table))) group.add(other);
  }
  const copied = neighbours
    .filter((each) => group.has(each))
    .map((each) => ({ ...each, slot: each.slot ?? each.name }));
  const names = listOf(copied.map(({ name }) => quoteName(name)));
  return stepsFix(
    `Empty the tables of ${inflect('subscription', copied.length)} ${names} and copy them again`,
    copyAgain(copied, { publisher: node, subscriber: reader.node }),
  );
}
