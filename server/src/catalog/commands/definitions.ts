import { quoteName } from '../../postgres/quote';
import type { SchemaCommand } from '../../sql/command';
import type { Catalog } from '../model/catalog';
import { resolveType } from './columns';
import { markUnknown } from './mark-unknown';
import type { Scope } from './scope';

type Of<Kind> = SchemaCommand & { kind: Kind };

export function createSchema(scope: Scope, { schema: { name }, ifNotExists }: Of<'create-schema'>): void {
  const { schemas } = scope.catalog;
  const isEmpty = schemas.wasRemoved(name) || (!ifNotExists && !schemas.get(name));
  const schema = scope.schema(name);
  if (isEmpty) scope.journal.set(schema, 'complete', true);
}

export function createType(scope: Scope, { type, definition }: Of<'create-type'>): void {
  const schema = scope.homeOf(type);
  const domain = definition.form === 'domain' ? definition : undefined;
  const parts = definition.form === 'composite' ? definition.fields : domain ? [domain.base] : [];
  if (schema.types.get(type.name)) return;
  scope.journal.put(schema.types, type.name, {
    name: type.name,
    schema,
    form: definition.form,
    parts: parts.map((part) => resolveType(scope, part)),
    labels: definition.form === 'enum' ? definition.labels : [],
    labelsKnown: true,
    created: scope.site(type.span),
    notNull: domain?.notNull ?? false,
    hasDefault: domain?.hasDefault ?? false,
  });
}

export function addEnumLabel(scope: Scope, { type: name, label, beside }: Of<'add-enum-label'>): void {
  const type = scope.find(name, (schema) => schema.types);
  if (!type || type.labels.includes(label)) return;
  const neighbour = beside ? type.labels.indexOf(beside.label) : -1;
  const at = neighbour < 0 ? type.labels.length : neighbour + (beside?.isAfter ? 1 : 0);
  scope.journal.set(type, 'labels', type.labels.toSpliced(at, 0, label));
  scope.catalog.record({ kind: 'enum-label-added', site: scope.site(name.span), type, label });
}

export function renameEnumLabel(scope: Scope, { type: name, from, label }: Of<'rename-enum-label'>): void {
  const type = scope.find(name, (schema) => schema.types);
  if (!type || type.labels.includes(label)) return;
  const at = type.labels.indexOf(from);
  scope.journal.set(type, 'labels', at < 0 ? [...type.labels, label] : type.labels.with(at, label));
  scope.catalog.record({ kind: 'enum-label-renamed', site: scope.site(name.span), type, from, label });
}

export function createRoutine(scope: Scope, { routine: definition }: Of<'create-routine'>): void {
  const { catalog, journal } = scope;
  const { name, searchPath } = definition;
  const [schema, defined] = [scope.homeOf(name), scope.site(name.span)];
  const replaced = catalog.routines.get(name.name);
  if (replaced?.schema !== schema)
    return journal.put(catalog.routines, name.name, { name: name.name, schema, definition, defined, searchPath });
  journal.set(replaced, 'definition', definition);
  journal.set(replaced, 'defined', defined);
  journal.set(replaced, 'searchPath', searchPath);
}

export function setRoutinePath(
  { catalog, journal, execution }: Scope,
  { routine: name, searchPath }: Of<'set-routine-path'>,
): void {
  const routine = catalog.routines.get(name.name);
  if (!routine) return;
  journal.set(routine, 'searchPath', searchPath);
  journal.set(routine, 'pathSet', { span: name.span, execution });
}

export function createExtension(scope: Scope, extension: Of<'create-extension'>): void {
  scope.journal.put(scope.catalog.extensions, extension.name, extension.name);
  // It may bring tables of its own.
  scope.journal.set(scope.homeOf(extension), 'complete', false);
}

/** Some code, followed by the bodies of the routines that it calls. */
export function withCalledRoutines({ routines }: Catalog, code: string): string {
  const called = new Set(code.match(/\w+(?=\s*\()/g)?.map((name) => routines.get(name.toLowerCase())));
  return [code, ...[...called].map((routine) => routine?.definition.text ?? '')].join('\n;');
}

export function createEventTrigger(
  scope: Scope,
  { name, routine, followsCreateTable }: Of<'create-event-trigger'>,
): void {
  const { catalog, journal } = scope;
  const text = catalog.routines.get(routine.name)?.definition.text;
  const code = text === undefined ? undefined : withCalledRoutines(catalog, text);
  const mayMend =
    code === undefined || (/\balter\s+table\b/i.test(code) && /replica\s+identity|primary\s+key/i.test(code));
  if (!followsCreateTable || !mayMend) return;
  const what =
    code === undefined
      ? `Replint cannot see what ${quoteName(routine.name)}() does to each new table`
      : 'Replint cannot tell which new tables this event trigger gives a key or an identity';
  const remedy = code === undefined ? 'Define the function in the files.' : 'Set them where each table is created.';
  const cause = markUnknown(scope, { what, remedy }, [{ aspect: 'later-tables', of: undefined }], routine.span);
  journal.put(catalog.tableTriggers, name, cause);
}
