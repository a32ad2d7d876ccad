import { nearest } from '../../base/spelling';
import { quoteName } from '../../postgres/quote';
import type { Name, TableAction } from '../../sql/command';
import { type RefusalDetails, Refused } from '../model/notes';
import type { Index, Table } from '../model/objects';
import { keyColumnsOf } from '../model/write-check';
import { assumeIndex } from './indexes';
import type { Scope } from './scope';

export function setReplicaIdentity(
  scope: Scope,
  table: Table,
  { form, index: name, span }: TableAction & { kind: 'replica-identity' },
): void {
  const site = scope.site(span);
  const index =
    name &&
    (table.schema.indexes.get(name.name) ??
      (table.indexesKnown ? undefined : assumeIndex(scope, table, name.name, site)));
  if (name && index) scope.refer(name, { kind: 'index', object: index });
  if (name) checkIndex(index, name, table, scope);
  scope.journal.set(table, 'identity', { form, index, site });
}

/** Refuses an index that cannot be a replica identity, as the server's ATExecReplicaIdentity does. */
function checkIndex(index: Index | undefined, { name, span }: Name, table: Table, scope: Scope): void {
  const refuse = (condition: string, error: string, details: RefusalDetails): never => {
    const related = index && [{ span: index.created.span, message: 'The index is defined here.' }];
    throw new Refused('replica-identity', condition, span, error, { related, ...details });
  };
  if (!index) {
    const guess = nearest(
      name,
      table.indexes.map((own) => own.name),
    );
    return refuse('undefined_object', `index "${name}" for table "${table.name}" does not exist`, {
      advice: guess === undefined ? 'Create the index first.' : `Did you mean ${quoteName(guess)}?`,
      fixes:
        guess === undefined
          ? []
          : [{ title: `Use index ${quoteName(guess)}`, safety: 'unsafe', edits: [{ span, text: quoteName(guess) }] }],
    });
  }
  const advice =
    'A replica identity needs a unique index on plain NOT NULL columns that is neither partial nor deferrable.';
  if (index.table !== table)
    refuse('wrong_object_type', `"${name}" is not an index for table "${table.name}"`, {
      advice: 'Name an index of this table.',
    });
  const flaw =
    (!index.unique && 'non-unique') ||
    (index.deferrable && 'non-immediate') ||
    (index.keys.some((key) => key.expression) && 'expression') ||
    (index.predicate && 'partial');
  if (flaw) refuse('feature_not_supported', `cannot use ${flaw} index "${name}" as replica identity`, { advice });

  const nullable = keyColumnsOf(index).filter(({ notNull }) => notNull === false);
  if (!nullable[0]) return;
  const { command } = scope.execution.statement;
  const action =
    command.kind === 'alter-table' ? command.actions.find(({ kind }) => kind === 'replica-identity') : undefined;
  const names = nullable.map((column) => quoteName(column.name));
  const text = names.map((column) => `ALTER COLUMN ${column} SET NOT NULL, `).join('');
  refuse(
    'wrong_object_type',
    `index "${name}" cannot be used as replica identity because column "${nullable[0].name}" is nullable`,
    {
      advice,
      fixes: action && [
        {
          title: `Make ${names.join(', ')} NOT NULL`,
          safety: 'unsafe',
          edits: [{ span: { ...action.span, end: action.span.start }, text }],
        },
      ],
    },
  );
}
