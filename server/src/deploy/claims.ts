import type { Command, ConstraintDefinition, IndexShape, Statement, TableAction } from '../sql/command';
import { shapeOf, type TypeName } from '../sql/expression';
import { tokenize } from '../sql/lexer';
import { insertedRowsOf } from '../sql/rows';
import { changesValues } from './conversions';

/** One thing that a statement does, in a form that is equal however the statement is worded. */
export interface Claim {
  readonly subject: string;
  /** How it does so. A statement serves in place of another if it has all of the other's. */
  readonly facts: readonly string[];
}

const claim = (parts: readonly unknown[], ...facts: string[]): Claim => ({ subject: shapeOf(parts), facts });
const typeOf = (type: TypeName | undefined): string => shapeOf([type?.name, type?.modifiers, type?.isArray]);

export function claimsOf(statement: Statement): Claim[] {
  const { command, text } = statement;
  const rows = command.kind === 'change-rows' ? insertedRowsOf(statement)?.rows : undefined;
  if (command.kind === 'change-rows' && rows?.every(([first]) => first !== undefined))
    return rows.map(([first]) => claim(['row', command.table.name, first]));
  const words = (): string[] => tokenize(text).flatMap(({ value }) => (value === ';' ? [] : value));
  return claimsOfCommand(command) ?? [claim(words())];
}

function claimsOfCommand(command: Command): Claim[] | undefined {
  switch (command.kind) {
    case 'transaction':
    case 'search-path':
      return [];
    case 'alter-table':
      return command.actions.flatMap((action) => claimsOfAction(command.table.name, action));
    case 'create-table': {
      const key = command.constraints.flatMap((each) => (each.kind === 'primary' ? columnsOf(each.index) : []));
      const columns = command.elements.flatMap((element) => {
        if (element.kind !== 'column') return [];
        const isOptional = !element.notNull && !key.includes(element.name);
        return [`${element.name} ${typeOf(element.type)}`, ...(isOptional ? [`${element.name} optional`] : [])];
      });
      const bound = command.bound ? [shapeOf({ ...command.bound, sql: undefined })] : [];
      return [claim(['create', command.table.name], ...columns, ...bound, ...key.map((name) => `key ${name}`))];
    }
    case 'create-index':
      return command.unique ? [claim(['unique', command.table.name, command.index])] : undefined;
    case 'create-type':
      return [claim(['type', command.type.name], ...('labels' in command.definition ? command.definition.labels : []))];
    case 'create-schema':
      return [claim(['schema', command.schema.name])];
    case 'create-extension':
      return [claim(['extension', command.name])];
    case 'create-routine':
      return [claim(['routine', command.routine.name.name])];
    case 'add-enum-label':
      return [claim(['label', command.type.name, command.label])];
    case 'rename-enum-label':
      return [claim(['label', command.type.name, command.from, command.label])];
    case 'rename-column':
    case 'rename-constraint':
      return [claim([command.kind, command.table.name, command.from.name, command.to.name])];
    case 'rename':
    case 'set-schema':
      return [claim([command.kind, command.target.name, command.to.name])];
    case 'drop':
      return command.targets.map(({ name }) => claim(['drop', name]));
    case 'subscription':
      return ['refresh', 'add', 'set', 'drop'].includes(command.verb)
        ? [
            claim(
              ['refresh', command.subscription.name],
              ...(/copy_data\W+(?:false|off|0)/i.test(
                shapeOf(command.options.map(({ name, value }) => [name.name, value?.text])),
              )
                ? []
                : ['copies']),
            ),
          ]
        : undefined;
    default:
      return undefined;
  }
}

function columnsOf({ keys }: IndexShape): string[] {
  return keys.flatMap(({ column }) => column ?? []);
}

function claimsOfAction(table: string, action: TableAction): Claim[] {
  switch (action.kind) {
    case 'add-column': {
      const { name, type, notNull, filler, defaultValue, generated } = action.column;
      const isRequired = notNull || action.constraints.some(({ kind }) => kind === 'primary');
      return [
        claim(['column', table, name], typeOf(type), shapeOf([filler, defaultValue, generated])),
        ...(isRequired ? [claim(['not null', table, name, true])] : []),
        ...action.constraints.flatMap((constraint) => claimsOfConstraint(table, constraint)),
      ];
    }
    case 'drop-column':
      return [claim(['drop column', table, action.column.name])];
    case 'set-type': {
      const { column, type, using } = action;
      const conversion = changesValues(using, column.name, type) ? shapeOf(using) : 'cast';
      return [claim(['retype', table, column.name, typeOf(type)], conversion)];
    }
    case 'set-not-null':
      return [claim(['not null', table, action.column.name, action.notNull])];
    case 'set-filler':
      return [claim(['default', table, action.column.name, action.filler, action.defaultValue])];
    case 'add-constraint':
      return claimsOfConstraint(table, action.constraint);
    case 'drop-constraint':
      return [claim(['drop', action.name])];
    case 'attach-partition':
    case 'detach-partition':
      return [claim([action.kind, table, action.partition.name])];
    default:
      return [claim([table, action])];
  }
}

function claimsOfConstraint(table: string, constraint: ConstraintDefinition): Claim[] {
  if (constraint.kind === 'check') return [claim(['check', table, constraint.expression])];
  if (constraint.kind === 'not-null') return [claim(['not null', table, constraint.column, true])];
  return constraint.kind === 'foreign'
    ? []
    : [claim([constraint.kind, table, constraint.usingIndex ?? constraint.index])];
}
