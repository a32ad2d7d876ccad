import type { Span } from '../../../../base/source';
import { sameNames, type TableDdl, TableSpec, UNKNOWN_TYPE } from '../ddl';
import type { Value } from '../evaluate/values';
import type { Migration } from '../migration';
import { keySql } from './common';
import {
  columnSpecOf,
  columnsOf,
  constraintOf,
  type Field,
  hashedName,
  linkOf,
  type Model,
  tableOf,
} from './django-models';

const MAX_REFERENCE_CHAIN = 8;

/** Does to the tables what Django's schema editor does, for the operation at one place. */
export class DjangoEditor {
  constructor(
    private readonly migration: Migration,
    private readonly models: ReadonlyMap<string, Model>,
    private readonly span: Span,
  ) {}

  table(model: Model): TableDdl {
    return this.migration.table(tableOf(model), this.span);
  }

  create(model: Model): void {
    const spec = new TableSpec();
    for (const field of model.fields) this.#declare(spec, model, field);
    const parts = model.fields.find((field) => field.parts)?.parts;
    if (parts) spec.constraints.push({ kind: 'primary', columns: columnsOf(model, parts) });
    this.table(model).create(spec);
    this.changeTogether({ ...model, together: { unique: [], index: [] } }, model);
    for (const field of model.fields) if (field.link) this.create(linkOf(model, field));
  }

  drop(model: Model): void {
    for (const field of model.fields) if (field.link) this.drop(linkOf(model, field));
    this.table(model).drop(false, true);
  }

  addField(model: Model, field: Field): void {
    if (field.link) return this.create(linkOf(model, field));
    const spec = new TableSpec();
    this.#declare(spec, model, field);
    this.table(model).add(spec);
  }

  removeField(model: Model, field: Field): void {
    if (field.link) this.drop(linkOf(model, field));
    else if (field.column !== undefined) this.table(model).dropColumn(field.column, false, true);
  }

  alterField(model: Model, before: Field, after: Field): void {
    if (before.link && after.link) return this.rename(linkOf(model, before), linkOf(model, after));
    const { column } = after;
    if (before.column === undefined || column === undefined) return;
    const table = this.table(model);
    table.renameColumn(before.column, column);
    if (after.isPrimary === undefined) return table.unfollowed('Replint cannot work out this field');
    const hasIndex = ({ isIndexed, isUnique, isPrimary }: Field): boolean =>
      isIndexed === true && !isUnique && !isPrimary;
    if (before.isUnique && !after.isUnique) table.dropIndexOn([column], ({ constraint }) => constraint === 'unique');
    if (hasIndex(before) && !hasIndex(after)) table.dropIndexOn([column], ({ unique }) => !unique);
    const [formerType, type] = [this.#typeOf(before), this.#typeOf(after)];
    table.changeColumn({
      name: column,
      type: type === formerType ? undefined : type,
      notNull: before.notNull === after.notNull ? undefined : after.notNull,
      default: before.default === after.default ? undefined : (after.default ?? null),
    });
    if (before.isPrimary && !after.isPrimary) table.dropPrimaryKey();
    if (!before.isUnique && after.isUnique)
      table.addConstraint({ kind: 'unique', columns: [column], name: hashedName(model, [column], '_uniq') });
    if (!hasIndex(before) && hasIndex(after))
      table.createIndex({ name: hashedName(model, [column], ''), keys: [keySql(column)] });
    if (!before.isPrimary && after.isPrimary)
      table.addConstraint({ kind: 'primary', columns: [column], name: hashedName(model, [column], '_pk') });
    if (after.isPrimary && type !== formerType) this.#retypeReferences(model, type);
  }

  /** Gives a model's table its new name, and so too the tables and columns that are named after it. */
  rename(before: Model, after: Model): void {
    if (!after.hasTable) return;
    const table = this.table(before).rename(tableOf(after).name);
    for (const [at, field] of after.fields.entries()) {
      const former = before.fields[at];
      if (former?.link && field.link) this.rename(linkOf(before, former), linkOf(after, field));
      else if (former?.column !== undefined && field.column !== undefined)
        table.renameColumn(former.column, field.column);
    }
  }

  changeTogether(before: Model, after: Model): void {
    const table = this.table(after);
    for (const kind of ['unique', 'index'] as const) {
      const only = (here: Model, there: Model): string[][] =>
        here.together[kind]
          .filter((set) => !there.together[kind].some((other) => sameNames(set, other)))
          .map((set) => columnsOf(after, set));
      for (const columns of only(before, after))
        table.dropIndexOn(columns, ({ unique }) => unique === (kind === 'unique'));
      for (const columns of only(after, before)) {
        if (kind === 'unique') table.addConstraint({ kind, columns, name: hashedName(after, columns, '_uniq') });
        else table.createIndex({ name: hashedName(after, columns, '_idx'), keys: columns.map(keySql) });
      }
    }
  }

  addConstraint(model: Model, value: Value): void {
    const { constraint, index } = constraintOf(model, value);
    if (constraint) this.table(model).addConstraint(constraint);
    if (index) this.table(model).createIndex(index);
  }

  #declare(spec: TableSpec, model: Model, field: Field): void {
    const { column } = field;
    if (column === undefined) return;
    spec.columns.push({ ...columnSpecOf(field), type: this.#typeOf(field) });
    spec.key(column, field.isPrimary);
    if (field.isUnique) spec.constraints.push({ kind: 'unique', columns: [column] });
    else if (field.isIndexed && !field.isPrimary)
      spec.indexes.push({ name: hashedName(model, [column], ''), keys: [keySql(column)] });
    const [target, key] = this.#targetOf(field);
    if (!field.hasForeignKey || !target || key?.column === undefined) return;
    const table = tableOf(target);
    spec.constraints.push({
      kind: 'foreign',
      name: hashedName(model, [column], `_fk_${table.name}_${key.column}`),
      columns: [column],
      table,
      references: [key.column],
    });
  }

  #targetOf({ to = '', toField }: Field): [Model | undefined, Field | undefined] {
    const target = this.models.get(to);
    return [
      target,
      target?.fields.find(({ name, isPrimary }) => (toField === undefined ? isPrimary : name === toField)),
    ];
  }

  #typeOf(field: Field, depth = 0): string {
    if (field.to === undefined) return field.type;
    const [, key] = this.#targetOf(field);
    return key && depth < MAX_REFERENCE_CHAIN ? this.#typeOf(key, depth + 1) : UNKNOWN_TYPE;
  }

  #retypeReferences(target: Model, type: string): void {
    const isToTarget = (field: Field): boolean =>
      field.toField === undefined &&
      this.#targetOf(field)[0]?.name === target.name &&
      this.#targetOf(field)[0]?.app === target.app;
    for (const owner of this.models.values()) {
      const links = owner.fields.flatMap((field) => (field.link ? linkOf(owner, field) : []));
      for (const model of owner.hasTable ? [owner, ...links] : [])
        for (const { column } of model.fields.filter(isToTarget))
          if (column !== undefined) this.table(model).changeColumn({ name: column, type });
    }
  }
}
