import type { SchemaCommand } from '../../sql/command';
import { resolveType } from './columns';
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
    notNull: domain?.notNull ?? false,
    hasDefault: domain?.hasDefault ?? false,
  });
}

export function addEnumLabel(scope: Scope, { type: name, label }: Of<'add-enum-label'>): void {
  const type = scope.find(name, (schema) => schema.types);
  if (type) scope.catalog.record({ kind: 'enum-label-added', site: scope.site(name.span), type, label });
}

export function createExtension(scope: Scope, extension: Of<'create-extension'>): void {
  scope.journal.put(scope.catalog.extensions, extension.name, extension.name);
  // It may bring tables of its own.
  scope.journal.set(scope.homeOf(extension), 'complete', false);
}

export function createEventTrigger({ catalog, journal }: Scope, { routine }: Of<'create-event-trigger'>): void {
  const text = catalog.routines.get(routine.name)?.text;
  const helpers = text?.match(/\w+(?=\s*\()/g)?.map((name) => catalog.routines.get(name.toLowerCase())?.text) ?? [];
  if (text === undefined || /replica\s+identity|primary\s+key/i.test([text, ...helpers].join(' ')))
    journal.set(catalog, 'hasTableTrigger', true);
}
