import type { AlterTableCmd, AlterTableStmt, AlterTableType } from 'libpg-query';
import {
  type Command,
  type ConstraintDefinition,
  type IdentityForm,
  OTHER_WRITE,
  type TableAction,
  type TriggerFiring,
} from '../command';
import { fillerOf } from '../definitions';
import { as, each, readRelation, readType } from './ast';
import { readExpression } from './expression';
import { readBound, readColumn, readConstraint } from './table';
import type { Tokens } from './tokens';

const IDENTITY_FORMS: Record<string, IdentityForm> = { d: 'default', f: 'full', n: 'nothing', i: 'index' };

const TRIGGER_SWITCHES: Partial<Record<AlterTableType, [TriggerFiring, ('all' | 'user')?]>> = {
  AT_EnableTrig: ['origin'],
  AT_EnableAlwaysTrig: ['always'],
  AT_EnableReplicaTrig: ['replica'],
  AT_DisableTrig: ['disabled'],
  AT_EnableTrigAll: ['origin', 'all'],
  AT_DisableTrigAll: ['disabled', 'all'],
  AT_EnableTrigUser: ['origin', 'user'],
  AT_DisableTrigUser: ['disabled', 'user'],
};

export function readAlterTable({ relation, cmds, missing_ok, objtype }: AlterTableStmt, tokens: Tokens): Command {
  const attached = as(as(cmds?.[0], 'AlterTableCmd')?.def, 'PartitionCmd')?.name;
  if (objtype === 'OBJECT_INDEX' && attached)
    return { kind: 'attach-index', parent: readRelation(relation, tokens), index: readRelation(attached, tokens) };
  if (objtype !== 'OBJECT_TABLE' && objtype !== 'OBJECT_FOREIGN_TABLE') return OTHER_WRITE;
  let first = tokens.endOfName(tokens.atByte(relation?.location)) + 1;
  if (tokens.isSymbol(first, '*') || tokens.isSymbol(first, ')')) first++;
  // The parser does not locate the actions, but commas part them.
  const ranges = tokens.items(first, tokens.last);
  const actions = each(cmds, 'AlterTableCmd').flatMap(
    (node, at) => readAction(node, ranges[at] ?? [first, tokens.last], tokens) ?? [],
  );
  if (actions.length === 0) return OTHER_WRITE;
  return {
    kind: 'alter-table',
    table: readRelation(relation, tokens),
    only: !relation?.inh,
    ifExists: missing_ok ?? false,
    actions,
  };
}

function readAction(node: AlterTableCmd, [first, last]: [number, number], tokens: Tokens): TableAction | undefined {
  const { subtype, def, name = '', missing_ok: optional = false } = node;
  const span = tokens.span(first, last);
  const column = {
    name,
    span: tokens.span(
      Math.min(
        last,
        first + 1 + (tokens.isWord(first + 1, 'column') ? 1 : 0) + (optional && subtype === 'AT_DropColumn' ? 2 : 0),
      ),
    ),
  };
  switch (subtype) {
    case 'AT_AddColumn': {
      const constraints: ConstraintDefinition[] = [];
      return {
        kind: 'add-column',
        span,
        column: readColumn(as(def, 'ColumnDef') ?? {}, constraints, tokens),
        constraints,
        ifNotExists: optional,
      };
    }
    case 'AT_DropColumn':
      return { kind: 'drop-column', span, column, ifExists: optional, cascade: node.behavior === 'DROP_CASCADE' };
    case 'AT_AlterColumnType': {
      const { typeName, raw_default: using } = as(def, 'ColumnDef') ?? {};
      return {
        kind: 'set-type',
        span,
        column,
        type: readType(typeName, tokens),
        using: using && readExpression(using, tokens),
      };
    }
    case 'AT_SetNotNull':
    case 'AT_DropNotNull':
      return { kind: 'set-not-null', span, column, notNull: subtype === 'AT_SetNotNull' };
    case 'AT_ColumnDefault':
    case 'AT_DropIdentity': {
      const defaultValue = def && readExpression(def, tokens);
      return { kind: 'set-filler', span, column, filler: fillerOf(defaultValue), defaultValue };
    }
    case 'AT_AddIdentity':
      return { kind: 'set-filler', span, column, filler: 'identity', defaultValue: undefined };
    case 'AT_SetExpression':
    case 'AT_DropExpression':
      return { kind: 'set-expression', span, column, expression: def && readExpression(def, tokens) };
    case 'AT_AddConstraint': {
      const constraint = readConstraint(as(def, 'Constraint') ?? {}, undefined, tokens);
      return constraint && { kind: 'add-constraint', span, constraint };
    }
    case 'AT_DropConstraint':
      return { kind: 'drop-constraint', span, name, ifExists: optional };
    case 'AT_ValidateConstraint':
      return { kind: 'validate-constraint', span, name };
    case 'AT_ReplicaIdentity': {
      const { identity_type = 'd', name: index } = as(def, 'ReplicaIdentityStmt') ?? {};
      const form = IDENTITY_FORMS[identity_type] ?? 'default';
      return {
        kind: 'replica-identity',
        span,
        form,
        index: index === undefined ? undefined : { name: index, span: tokens.span(last) },
      };
    }
    case 'AT_SetLogged':
    case 'AT_SetUnLogged':
      return { kind: 'set-persistence', span, persistence: subtype === 'AT_SetLogged' ? 'permanent' : 'unlogged' };
    case 'AT_AttachPartition':
    case 'AT_DetachPartition': {
      const { name: relation, bound } = as(def, 'PartitionCmd') ?? {};
      const partition = readRelation(relation, tokens);
      if (subtype === 'AT_DetachPartition') return { kind: 'detach-partition', span, partition };
      return { kind: 'attach-partition', span, partition, bound: bound && readBound(bound, tokens) };
    }
    case 'AT_AddInherit':
    case 'AT_DropInherit':
      return {
        kind: subtype === 'AT_AddInherit' ? 'inherit' : 'no-inherit',
        span,
        parent: readRelation(as(def, 'RangeVar'), tokens),
      };
    default: {
      const [firing, group] = (subtype && TRIGGER_SWITCHES[subtype]) ?? [];
      return firing && { kind: 'set-trigger-firing', span, triggers: group ?? { name }, firing };
    }
  }
}
