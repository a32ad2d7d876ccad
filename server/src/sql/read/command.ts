import type { Node, ObjectType, SelectStmt, VariableSetStmt } from 'libpg-query';
import {
  type Command,
  type ObjectKind,
  OTHER_READ,
  OTHER_WRITE,
  type QualifiedName,
  type TransactionVerb,
  type TypeDefinition,
} from '../command';
import { readAlterTable } from './alter-table';
import { as, each, findAll, readRelation, readType, strings } from './ast';
import { readExpression } from './expression';
import { readPublication, readSubscription } from './replication';
import { readBareRelation, readCreateIndex, readCreateTable, readTableFromQuery } from './table';
import type { Tokens } from './tokens';

const OBJECT_KINDS: Partial<Record<ObjectType, ObjectKind>> = {
  OBJECT_TABLE: 'relation',
  OBJECT_VIEW: 'relation',
  OBJECT_MATVIEW: 'relation',
  OBJECT_SEQUENCE: 'relation',
  OBJECT_FOREIGN_TABLE: 'relation',
  OBJECT_INDEX: 'index',
  OBJECT_SCHEMA: 'schema',
  OBJECT_TYPE: 'type',
  OBJECT_DOMAIN: 'type',
  OBJECT_FUNCTION: 'routine',
  OBJECT_PROCEDURE: 'routine',
  OBJECT_ROUTINE: 'routine',
  OBJECT_PUBLICATION: 'publication',
  OBJECT_SUBSCRIPTION: 'subscription',
};

const TRANSACTION_VERBS: Record<string, TransactionVerb | undefined> = {
  TRANS_STMT_BEGIN: 'begin',
  TRANS_STMT_START: 'begin',
  TRANS_STMT_COMMIT: 'commit',
  TRANS_STMT_PREPARE: 'commit',
  TRANS_STMT_ROLLBACK: 'rollback',
  TRANS_STMT_SAVEPOINT: 'savepoint',
  TRANS_STMT_RELEASE: 'release',
  TRANS_STMT_ROLLBACK_TO: 'rollback-to',
};

/** Turns the parser's tree into the little that the catalog needs. */
export function readCommand(node: Node, tokens: Tokens): Command {
  if ('CreateStmt' in node) return readCreateTable(node.CreateStmt, 'table', tokens);
  if ('IndexStmt' in node) return readCreateIndex(node.IndexStmt, tokens);
  if ('AlterTableStmt' in node) return readAlterTable(node.AlterTableStmt, tokens);
  if ('CreatePublicationStmt' in node) return readPublication(node.CreatePublicationStmt, tokens);
  if ('AlterPublicationStmt' in node) return readPublication(node.AlterPublicationStmt, tokens);
  if ('CreateSubscriptionStmt' in node) return readSubscription(node.CreateSubscriptionStmt, tokens);
  if ('AlterSubscriptionStmt' in node) return readSubscription(node.AlterSubscriptionStmt, tokens);
  return (
    readCreation(node, tokens) ?? readRenameOrDrop(node, tokens) ?? readSessionCommand(node, tokens) ?? OTHER_WRITE
  );
}

function readCreation(node: Node, tokens: Tokens): Command | undefined {
  const createType = (definition: TypeDefinition): Command => ({
    kind: 'create-type',
    type: tokens.qualifiedName(2),
    definition,
  });
  if ('CreateForeignTableStmt' in node)
    return readCreateTable(node.CreateForeignTableStmt.base, 'foreign table', tokens);
  if ('ViewStmt' in node) return readBareRelation(node.ViewStmt.view, 'view', node.ViewStmt.replace, tokens);
  if ('CreateSeqStmt' in node)
    return readBareRelation(node.CreateSeqStmt.sequence, 'sequence', node.CreateSeqStmt.if_not_exists, tokens);
  if ('CreateTableAsStmt' in node) {
    const { into, objtype, query, if_not_exists } = node.CreateTableAsStmt;
    const table = readBareRelation(
      into?.rel,
      objtype === 'OBJECT_MATVIEW' ? 'materialized view' : 'table',
      if_not_exists,
      tokens,
    );
    return readTableFromQuery(table, into?.colNames ? undefined : query, tokens);
  }
  if ('CreateSchemaStmt' in node) {
    const { schemaname, authrole, if_not_exists = false, schemaElts = [] } = node.CreateSchemaStmt;
    const schema = {
      name: schemaname ?? authrole?.rolename ?? '',
      span: tokens.span(tokens.skipWords(2, 'if', 'not', 'exists', 'authorization')),
    };
    return {
      kind: 'create-schema',
      schema,
      ifNotExists: if_not_exists,
      elements: schemaElts.map((element) => readCommand(element, tokens)),
    };
  }
  if ('CreateEnumStmt' in node) return createType({ form: 'enum', labels: strings(node.CreateEnumStmt.vals) });
  if ('CreateRangeStmt' in node) return createType({ form: 'range' });
  if (as(node, 'DefineStmt')?.kind === 'OBJECT_TYPE') return createType({ form: 'base' });
  if ('CompositeTypeStmt' in node) {
    return createType({
      form: 'composite',
      fields: each(node.CompositeTypeStmt.coldeflist, 'ColumnDef').map(({ typeName }) => readType(typeName, tokens)),
    });
  }
  if ('CreateDomainStmt' in node) {
    const kinds = each(node.CreateDomainStmt.constraints, 'Constraint').map(({ contype }) => contype);
    const base = readType(node.CreateDomainStmt.typeName, tokens);
    return createType({
      form: 'domain',
      base,
      notNull: kinds.includes('CONSTR_NOTNULL'),
      hasDefault: kinds.includes('CONSTR_DEFAULT'),
    });
  }
  if ('AlterEnumStmt' in node) {
    const { oldVal: from, newVal: label = '', newValNeighbor: neighbour, newValIsAfter = false } = node.AlterEnumStmt;
    const type = tokens.qualifiedName(2);
    if (tokens.isWord(tokens.endOfName(2) + 1, 'rename'))
      return { kind: 'rename-enum-label', type, from: from ?? '', label };
    const beside = neighbour === undefined ? undefined : { label: neighbour, isAfter: newValIsAfter };
    return { kind: 'add-enum-label', type, label, beside };
  }
  if ('CreateExtensionStmt' in node)
    return {
      kind: 'create-extension',
      name: node.CreateExtensionStmt.extname ?? '',
      schema: tokens.list[tokens.findWord(3, 'schema') + 1]?.value,
    };
  if ('CreatedbStmt' in node) return { kind: 'create-database', database: node.CreatedbStmt.dbname ?? '' };
  if ('CreateEventTrigStmt' in node) {
    const { trigname: name = '', eventname, whenclause } = node.CreateEventTrigStmt;
    const tags = findAll(whenclause ?? [], 'String').map(({ sval = '' }) => sval.toUpperCase());
    const followsCreateTable = eventname === 'ddl_command_end' && (tags.length === 0 || tags.includes('CREATE TABLE'));
    const routine = tokens.qualifiedName(tokens.findWord(3, 'execute') + 2);
    return { kind: 'create-event-trigger', name, routine, followsCreateTable };
  }
  return undefined;
}

function readRenameOrDrop(node: Node, tokens: Tokens): Command | undefined {
  let first = tokens.isWord(1, 'materialized', 'foreign') ? 3 : 2;
  if (tokens.isWord(first, 'concurrently')) first++;
  const ifExists = tokens.isWord(first, 'if') && tokens.isWord(first + 1, 'exists');
  first = tokens.skipWords(first + (ifExists ? 2 : 0), 'only');
  const target = (): QualifiedName => tokens.qualifiedName(first);

  if ('RenameStmt' in node) {
    const { renameType } = node.RenameStmt;
    const to = tokens.name(tokens.last);
    const object = renameType && OBJECT_KINDS[renameType];
    if (object) return { kind: 'rename', object, target: target(), to, ifExists };
    const kind =
      renameType === 'OBJECT_COLUMN'
        ? 'rename-column'
        : renameType === 'OBJECT_TABCONSTRAINT'
          ? 'rename-constraint'
          : undefined;
    return kind && { kind, table: target(), from: tokens.name(tokens.last - 2), to };
  }
  if ('AlterObjectSchemaStmt' in node) {
    const { objectType } = node.AlterObjectSchemaStmt;
    const object = objectType && OBJECT_KINDS[objectType];
    return object && { kind: 'set-schema', object, target: target(), to: tokens.name(tokens.last), ifExists };
  }
  const type = 'DropSubscriptionStmt' in node ? 'OBJECT_SUBSCRIPTION' : as(node, 'DropStmt')?.removeType;
  const object = type && OBJECT_KINDS[type];
  if (!object) return undefined;
  const targets = tokens.items(first, tokens.last).map(([start]) => tokens.qualifiedName(start));
  return { kind: 'drop', object, targets, ifExists, cascade: tokens.isWord(tokens.last, 'cascade') };
}

function readSessionCommand(node: Node, tokens: Tokens): Command | undefined {
  if ('TransactionStmt' in node) {
    const { kind = '', savepoint_name: savepoint, chain = false } = node.TransactionStmt;
    const verb = TRANSACTION_VERBS[kind];
    return verb ? { kind: 'transaction', verb, savepoint, chain } : OTHER_READ;
  }
  if ('VariableSetStmt' in node)
    return (
      readSearchPath(node.VariableSetStmt, node.VariableSetStmt.is_local ? 'transaction' : 'session') ?? OTHER_READ
    );
  const lasting = (as(node, 'AlterRoleSetStmt') ?? as(node, 'AlterDatabaseSetStmt'))?.setstmt;
  if (lasting) return readSearchPath(lasting, 'lasting');
  if ('CallStmt' in node) {
    return {
      kind: 'calls',
      calls: [readExpression({ FuncCall: node.CallStmt.funccall ?? {} }, tokens, 'text')],
      isConditional: false,
    };
  }
  const [update] = findAll(node, 'UpdateStmt');
  const [deletion] = update ? [] : findAll(node, 'DeleteStmt');
  const changed = (update ?? deletion ?? findAll(node, 'InsertStmt')[0])?.relation;
  if (changed)
    return {
      kind: 'change-rows',
      table: readRelation(changed, tokens),
      only: !changed.inh,
      actions: [update ? 'update' : deletion ? 'delete' : 'insert'],
    };
  return 'SelectStmt' in node ? readSelect(node.SelectStmt, tokens) : undefined;
}

function readSearchPath(
  { kind, name, args }: VariableSetStmt,
  scope: 'session' | 'transaction' | 'lasting',
): Command | undefined {
  if (name?.toLowerCase() !== 'search_path' && kind !== 'VAR_RESET_ALL') return undefined;
  return { kind: 'search-path', path: args && each(args, 'A_Const').map(({ sval }) => sval?.sval ?? ''), scope };
}

function readSelect(select: SelectStmt, tokens: Tokens): Command {
  if (select.intoClause) {
    return readTableFromQuery(
      readBareRelation(select.intoClause.rel, 'table', false, tokens),
      { SelectStmt: select },
      tokens,
    );
  }
  const calls = findAll(select, 'FuncCall').map((FuncCall) => readExpression({ FuncCall }, tokens, 'text'));
  return {
    kind: 'calls',
    calls,
    isConditional: select.whereClause !== undefined || findAll(select, 'CaseExpr').length > 0,
  };
}
