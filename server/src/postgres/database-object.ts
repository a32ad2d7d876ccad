import { quoteName, quoteQualified } from './quote';

export interface QualifiedName {
  readonly schema: string;
  readonly name: string;
}

export function sqlNameOf({ schema, name }: QualifiedName): string {
  return quoteQualified(schema, name);
}

/** What a finding is about. */
export type DatabaseObject =
  | ({ readonly kind: 'table' | 'sequence' | 'view' | 'materialized view' | 'function' | 'type' } & QualifiedName)
  | {
      readonly kind: 'database' | 'extension' | 'process' | 'setting' | 'slot' | 'subscription' | 'transaction';
      readonly name: string;
    }
  /** With a `table`, that table's place in the publication. */
  | { readonly kind: 'publication'; readonly name: string; readonly table?: QualifiedName };

/** As reports and JSON have it: `slot feed`, `table public.orders`, `publication p, table public.orders`. */
export function describeObject(object: DatabaseObject): string {
  if ('schema' in object) return `${object.kind} ${sqlNameOf(object)}`;
  if (object.kind === 'process') return `process ${object.name}`;
  const table = object.kind === 'publication' && object.table;
  return `${object.kind} ${quoteName(object.name)}${table ? `, ${describeObject({ kind: 'table', ...table })}` : ''}`;
}
