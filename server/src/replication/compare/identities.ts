import type { Catalog } from '../../catalog/model/catalog';
import type { Column, Index, Table } from '../../catalog/model/objects';
import { keyColumnsOf, primaryKeyOf } from '../../catalog/model/write-check';
import { counterpart, type DatabaseInFiles, type Difference, sameNames } from './difference';

/** Compares the replica identities of the tables that both the files and the server have. */
export function* compareIdentities(databases: readonly DatabaseInFiles[], server: Catalog): Iterable<Difference> {
  for (const actual of server.tables()) {
    const claims = databases.flatMap((described) => {
      const expected = counterpart(actual, described.catalog);
      return expected?.kind === 'table' && expected.identity.form !== 'unknown' ? [{ described, expected }] : [];
    });
    const claim = claims.find(({ expected }) => expected.identity.site) ?? claims[0];
    if (!claim || actual.kind !== 'table') continue;
    if (identityForm(claim.expected) !== identityForm(actual) || keysDiffer(claim.expected, actual))
      yield { kind: 'identity', ...claim, actual };
  }
}

export function identityForm({ identity }: Table): Table['identity']['form'] {
  return identity.form === 'index' && !(identity.index && !identity.index.isDropped) ? 'nothing' : identity.form;
}

/** The index that gives the identity its columns. */
export function identityIndex(table: Table, form = identityForm(table)): Index | undefined {
  if (form === 'index') return table.identity.index;
  const key = form === 'default' ? primaryKeyOf(table) : undefined;
  return key?.deferrable ? undefined : key;
}

export function keyColumnsIn(key: Index | undefined): Column[] {
  return key ? keyColumnsOf(key) : [];
}

/** Whether the key columns differ, taking both tables to have the server's form of identity. */
export function keysDiffer(table: Table, actual: Table): boolean {
  const form = identityForm(actual);
  const key = identityIndex(table, form);
  if (key?.isOpaque) return key.name !== identityIndex(actual)?.name;
  // A partition's primary key follows its parent's, which is compared itself.
  if (form === 'default' && (primaryKeyOf(table)?.parent ?? primaryKeyOf(actual)?.parent)) return false;
  return (
    (key !== undefined || table.indexesKnown) && !sameNames(keyColumnsIn(key), keyColumnsIn(identityIndex(actual)))
  );
}
