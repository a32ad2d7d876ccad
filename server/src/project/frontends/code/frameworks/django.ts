import { appLabelOf } from '../../../tools/code/django-order';
import { memberOf } from '../evaluate/members';
import { byEachName } from '../evaluate/methods';
import { percentFormat } from '../evaluate/strings';
import { termOf } from '../evaluate/terms';
import {
  type Call,
  Closure,
  Fields,
  fieldsIn,
  Foreign,
  type Handle,
  listIn,
  nameIn,
  type Native,
  rowOf,
  Text,
  type Value,
} from '../evaluate/values';
import type { Framework, Migration } from '../migration';
import { quoteName } from '../../../../postgres/quote';
import { handleOf, ignored, inert, literalOf, sqlValue } from './common';
import { DjangoEditor } from './django-editor';
import { type Field, fieldOf, IMPLICIT_ID, indexOf, type Model, modelKey, tableOf, togetherIn } from './django-models';

/** What an operation changes: Django's own picture of the models, the database, or both. */
interface Context {
  readonly app: string;
  readonly models: Map<string, Model>;
  readonly call: Call;
  /** Undefined where the model has no table, or the operation sends nothing. */
  readonly editorFor: (model: Model) => DjangoEditor | undefined;
}

type Operation = (model: Model, context: Context) => Model | undefined;

const withFields = (model: Model, change: (field: Field) => Field | []): Model => ({
  ...model,
  fields: model.fields.flatMap(change),
});
const fieldAt = ({ fields }: Model, name: string): Field | undefined => fields.find((field) => field.name === name);

function changeTogether(kind: 'unique' | 'index'): Operation {
  return (model, { call, editorFor }) => {
    const changed = {
      ...model,
      together: { ...model.together, [kind]: togetherIn(call.argument(1, `${kind}_together`)) },
    };
    editorFor(model)?.changeTogether(model, changed);
    return changed;
  };
}

function addField(model: Model, field: Field, editor: DjangoEditor | undefined): Model {
  editor?.addField(model, field);
  // The `id` that Django gives a model without a key is in no migration's state.
  const kept = model.fields.filter((each) => each.name !== field.name && !(each === IMPLICIT_ID && field.isPrimary));
  return { ...model, fields: [...kept, field] };
}

/** Operations on a model that exists. Each gives the model as it leaves it. */
const OPERATIONS = byEachName<Operation>({
  DeleteModel(model, { models, editorFor }) {
    editorFor(model)?.drop(model);
    models.delete(modelKey(model.app, model.name));
  },
  RenameModel(model, { models, call, editorFor }) {
    const renamed = { ...model, name: call.nameAt(1, 'new_name') };
    const [from, to] = [modelKey(model.app, model.name), modelKey(model.app, renamed.name)];
    models.delete(from);
    for (const other of [model, ...models.values()]) {
      const changed = withFields(other === model ? renamed : other, (field) =>
        field.to === from ? { ...field, to } : field,
      );
      if (other !== model && !other.fields.some((field) => field.to === from)) continue;
      editorFor(other)?.rename(other, changed);
      models.set(modelKey(changed.app, changed.name), changed);
    }
  },
  AlterModelTable(model, { call, editorFor }) {
    const table = call.argument(1, 'table');
    const changed = { ...model, table: table === null ? undefined : nameIn(table) };
    editorFor(model)?.rename(model, changed);
    return changed;
  },
  AlterModelOptions: (model, { call }) => ({
    ...model,
    hasTable: fieldsIn(call.argument(1, 'options')).get('managed') !== false && !model.isProxy,
  }),
  AlterUniqueTogether: changeTogether('unique'),
  AlterIndexTogether: changeTogether('index'),
  AlterOrderWithRespectTo(model, { call, editorFor }) {
    const order: Field = { name: '_order', column: '_order', type: 'integer', notNull: true, isPrimary: false };
    const isOrdered = call.argument(1, 'order_with_respect_to') !== null;
    if (isOrdered === (fieldAt(model, order.name) !== undefined)) return model;
    if (isOrdered) return addField(model, order, editorFor(model));
    editorFor(model)?.removeField(model, order);
    return withFields(model, (field) => (field.name === order.name ? [] : field));
  },
  AddField: (model, { app, call, editorFor }) =>
    addField(model, fieldOf(call.nameAt(1, 'name'), call.argument(2, 'field'), app, model.name), editorFor(model)),
  RemoveField(model, { call, editorFor }) {
    const removed = fieldAt(model, call.nameAt(1, 'name'));
    if (removed) editorFor(model)?.removeField(model, removed);
    return withFields(model, (field) => (field === removed ? [] : field));
  },
  AlterField(model, { app, call, editorFor }) {
    const after = fieldOf(call.nameAt(1, 'name'), call.argument(2, 'field'), app, model.name);
    const before = fieldAt(model, after.name);
    if (before) editorFor(model)?.alterField(model, before, after);
    return withFields(model, (field) => (field === before ? after : field));
  },
  RenameField(model, { call, editorFor }) {
    const [from, to] = [call.nameAt(1, 'old_name'), call.nameAt(2, 'new_name')];
    const before = fieldAt(model, from);
    if (!before) return model;
    const suffix = before.to === undefined ? '' : '_id';
    const after = { ...before, name: to, column: before.column === from + suffix ? to + suffix : before.column };
    editorFor(model)?.alterField(model, before, after);
    const renamed = (sets: readonly string[][]): string[][] =>
      sets.map((set) => set.map((name) => (name === from ? to : name)));
    const together = { unique: renamed(model.together.unique), index: renamed(model.together.index) };
    return { ...withFields(model, (field) => (field === before ? after : field)), together };
  },
  'AddIndex AddIndexConcurrently': (model, { call, editorFor }) => {
    editorFor(model)
      ?.table(model)
      .createIndex(indexOf(model, call.argument(1, 'index')));
  },
  'RemoveIndex RemoveIndexConcurrently': (model, { call, editorFor }) => {
    editorFor(model)?.table(model).dropIndex(call.nameAt(1, 'name'), true);
  },
  RenameIndex(model, { call, editorFor }) {
    if (call.argument(2, 'old_name') !== null)
      editorFor(model)?.table(model).renameIndex(call.nameAt(2, 'old_name'), call.nameAt(1, 'new_name'));
  },
  'AddConstraint AddConstraintNotValid': (model, { call, editorFor }) => {
    editorFor(model)?.addConstraint(model, call.argument(1, 'constraint'));
  },
  RemoveConstraint(model, { call, editorFor }) {
    const [table, name] = [editorFor(model)?.table(model), call.nameAt(1, 'name')];
    if (table?.facts?.indexes.some((index) => index.name === name && !index.constraint)) table.dropIndex(name);
    else table?.dropConstraint(name, true);
  },
  'AlterModelManagers AlterModelTableComment AlterConstraint ValidateConstraint': () => undefined,
});

function createModel({ app, models, call, editorFor }: Context): void {
  const name = call.nameAt(0, 'name');
  const options = fieldsIn(call.argument(2, 'options'));
  const given = listIn(call.argument(1, 'fields')).map((pair) =>
    fieldOf(nameIn(listIn(pair)[0]), listIn(pair)[1], app, name),
  );
  const hasKey = given.some(({ isPrimary, parts }) => isPrimary !== false || parts);
  const isProxy = options.flag('proxy') === true;
  const model: Model = {
    app,
    name,
    table: options.get('db_table') === null ? undefined : nameIn(options.get('db_table')),
    isProxy,
    hasTable: options.get('managed') !== false && !isProxy,
    fields: hasKey ? given : [IMPLICIT_ID, ...given],
    together: { unique: togetherIn(options.get('unique_together')), index: togetherIn(options.get('index_together')) },
  };
  models.set(modelKey(app, name), model);
  const editor = editorFor(model);
  editor?.create(model);
  for (const index of listIn(options.get('indexes'))) editor?.table(model).createIndex(indexOf(model, index));
  for (const constraint of listIn(options.get('constraints'))) editor?.addConstraint(model, constraint);
}

export function django(migration: Migration): Framework {
  const { output, database, file } = migration;
  const app = appLabelOf(file.path, migration.modules.files);
  const remembered = database.recall('models');
  const state = new Map<string, Model>(remembered instanceof Map ? (remembered as Map<string, Model>) : []);

  function execute(sql: Value, parameters: Value, call: Call): undefined {
    const values = Array.isArray(parameters)
      ? parameters.map((value) => sqlValue(call.text(literalOf(value, call))))
      : undefined;
    migration.send(sql instanceof Text && values ? percentFormat(sql, values, call.span) : sql, call.span);
  }
  const send: Native = (call) => execute(call.argument(0, 'sql'), call.argument(1, 'params'), call);
  const quote: Native = (call) => call.text(quoteName(call.nameAt(0)));
  const word = (text: string): Text => Text.of(text, file.lineSpan(0));
  const connection: Handle = inert({
    cursor: () => inert({ 'execute executemany': send }),
    vendor: word('postgresql'),
    ops: inert({ quote_name: quote }),
  });
  const schemaEditor = handleOf(
    { execute: send, connection, quote_name: quote },
    {
      reaches: 'database',
      other: (name) => (/^(?:add|remove|alter|create|delete|rename)_/.test(name) ? migration.unknownCall : undefined),
    },
  );
  const appsOf = (models: ReadonlyMap<string, Model>): Handle =>
    inert({
      get_model(call) {
        const model = models.get(
          modelKey(call.nameAt(0, 'app_label'), call.args.length > 1 ? call.nameAt(1, 'model_name') : call.nameAt(0)),
        );
        const meta = model && inert({ db_table: call.text(tableOf(model).name) });
        return handleOf(
          { _meta: meta },
          { call: () => new Foreign('query.row()'), other: (name) => new Foreign(`query.${name}`) },
        );
      },
    });

  function apply(operation: Value, models: Map<string, Model>, sends: boolean): void {
    const { names, call } = termOf(operation);
    if (!call) {
      if (sends) output.gap(file.lineSpan(0), 'Replint cannot work out an operation of this migration', 'any');
      return;
    }
    const editorFor: Context['editorFor'] = (model) =>
      sends && model.hasTable ? new DjangoEditor(migration, models, call.span) : undefined;
    const context = { app, models, call, editorFor };
    const kind = names.find(
      (name) =>
        rowOf(OPERATIONS, name) !== undefined ||
        /^(?:CreateModel|RunSQL|RunPython|SeparateDatabaseAndState)$/.test(name),
    );
    const subject = models.get(modelKey(app, call.nameAt(0, 'model_name', 'old_name', 'name')));
    const isOwn =
      operation instanceof Fields &&
      (operation.get('database_forwards') instanceof Closure || operation.get('__init__') instanceof Closure);
    if (kind === 'CreateModel') createModel(context);
    else if (kind === 'SeparateDatabaseAndState') {
      const scratch = new Map(models);
      for (const each of listIn(call.argument(0, 'database_operations'))) apply(each, scratch, sends);
      for (const each of listIn(call.argument(1, 'state_operations'))) apply(each, models, false);
    } else if (kind === 'RunSQL') {
      for (const item of sends ? listIn(call.argument(0, 'sql')) : []) execute(listIn(item)[0], listIn(item)[1], call);
      for (const each of listIn(call.argument(2, 'state_operations'))) apply(each, models, false);
    } else if (kind === 'RunPython') {
      const code = call.argument(0, 'code');
      if (sends)
        call.runner.invoke(
          code,
          call.discarding([appsOf(models), schemaEditor], code instanceof Foreign ? code.name : 'code'),
        );
    } else if (kind && subject) {
      const changed = rowOf(OPERATIONS, kind)?.(subject, context);
      if (changed) models.set(modelKey(app, changed.name), changed);
      if (isOwn && sends && /^(?:DeleteModel|RemoveField)$/.test(kind))
        editorFor(subject)?.table(subject).unfollowed(`Replint cannot tell all that ${call.name} does`);
    } else if (sends && !kind && !names.some((name) => /Extension|Collation|Trigger/.test(name))) {
      const forwards = operation instanceof Fields ? memberOf(operation, 'database_forwards', 'python') : undefined;
      if (subject) editorFor(subject)?.table(subject).unfollowed(`Replint cannot see what ${call.name} does`);
      else if (forwards instanceof Closure) call.run(forwards, word(app), schemaEditor, undefined, undefined);
      else output.gap(migration.place(call.span), `Replint cannot see what ${call.name} does`, 'any');
    }
  }

  return {
    known: ({ path }) =>
      path === 'django.db.connection'
        ? connection
        : path.endsWith('.RunSQL.noop')
          ? new Text([])
          : path.endsWith('.RunPython.noop')
            ? ignored
            : undefined,
    run(module) {
      const type = module.fields('Migration');
      output.transaction(type.get('atomic') !== false);
      for (const operation of listIn(type.get('operations'))) apply(operation, state, true);
      database.remember('models', state);
    },
  };
}
