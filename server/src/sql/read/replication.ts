import type {
  AlterPublicationStmt,
  AlterSubscriptionStmt,
  CreatePublicationStmt,
  Node,
  PublicationObjSpec,
} from 'libpg-query';
import type { Name, Option, OptionValue, PublicationCommand, PublicationItem, SubscriptionCommand } from '../command';
import { hasPlaceholder } from '../placeholders';
import { as, each, readRelation, strings } from './ast';
import { readExpression } from './expression';
import type { Tokens } from './tokens';

// In all these statements the object's name is the third token.
const NAME = 2;

const PUBLICATION_VERBS = { AP_AddObjects: 'add', AP_DropObjects: 'drop', AP_SetObjects: 'set' } as const;

export function readPublication(
  node: CreatePublicationStmt & AlterPublicationStmt,
  tokens: Tokens,
): PublicationCommand {
  const specs = each(node.pubobjects, 'PublicationObjSpec');
  const isCreate = tokens.isWord(0, 'create');
  const ranges = tokens.items(NAME + 2, Math.min(tokens.last, tokens.findWord(NAME + 2, 'with') - 1));
  const repeated = ranges.slice(1).find(([first]) => tokens.isWord(first, 'table'));
  return {
    kind: 'publication',
    verb: isCreate ? 'create' : specs.length === 0 ? 'options' : PUBLICATION_VERBS[node.action ?? 'AP_AddObjects'],
    publication: tokens.name(NAME),
    allTables: node.for_all_tables ? tokens.span(NAME + 2, NAME + 3) : undefined,
    items: specs.map((spec, at) => readItem(spec, ranges[at] ?? [NAME, NAME], tokens)),
    options: readOptions(node.options, tokens),
    repeatedTableWord: repeated && tokens.span(repeated[0]),
  };
}

function readItem(
  { pubtable, name }: PublicationObjSpec,
  [first, last]: [number, number],
  tokens: Tokens,
): PublicationItem {
  if (!pubtable) return { kind: 'schema', schema: name, span: tokens.span(first, last) };
  // A table that continues the list has the location of its name, but not always.
  let start = tokens.skipWords(first, 'table', 'only');
  if (tokens.isSymbol(start, '(')) start++;
  // Without a filter, the search would run through all the later items.
  const where = pubtable.whereClause ? tokens.findWord(first, 'where') : last + 1;
  const listEnd = where - 1;
  const listStart = listEnd - 2 * (pubtable.columns?.length ?? 0);
  return {
    kind: 'table',
    table: { ...readRelation(pubtable.relation, tokens), span: tokens.span(start, tokens.endOfName(start)) },
    only: !pubtable.relation?.inh,
    columns: pubtable.columns && {
      names: namesFrom(listStart + 1, pubtable.columns, tokens),
      span: tokens.span(listStart, listEnd),
    },
    filter: pubtable.whereClause && {
      expression: readExpression(pubtable.whereClause, tokens),
      span: tokens.span(where, last),
    },
    span: tokens.span(start, last),
  };
}

function namesFrom(first: number, nodes: Node[] | undefined, tokens: Tokens): Name[] {
  return strings(nodes).map((name, at) => ({ name, span: tokens.span(first + 2 * at) }));
}

const SUBSCRIPTION_VERBS = {
  ALTER_SUBSCRIPTION_OPTIONS: 'options',
  ALTER_SUBSCRIPTION_CONNECTION: 'connection',
  ALTER_SUBSCRIPTION_SET_PUBLICATION: 'set',
  ALTER_SUBSCRIPTION_ADD_PUBLICATION: 'add',
  ALTER_SUBSCRIPTION_DROP_PUBLICATION: 'drop',
  ALTER_SUBSCRIPTION_REFRESH: 'refresh',
  ALTER_SUBSCRIPTION_ENABLED: 'enable',
  ALTER_SUBSCRIPTION_SKIP: 'skip',
} as const;

export function readSubscription(node: AlterSubscriptionStmt, tokens: Tokens): SubscriptionCommand {
  const isSwitch = node.kind === 'ALTER_SUBSCRIPTION_ENABLED';
  const altering = tokens.isWord(NAME + 1, 'disable')
    ? 'disable'
    : SUBSCRIPTION_VERBS[node.kind ?? 'ALTER_SUBSCRIPTION_OPTIONS'];
  const hasConnection = tokens.isWord(NAME + 1, 'connection');
  return {
    kind: 'subscription',
    verb: tokens.isWord(0, 'create') ? 'create' : altering,
    subscription: tokens.name(NAME),
    connection: hasConnection ? { text: node.conninfo ?? '', span: tokens.span(NAME + 2) } : undefined,
    publications: namesFrom(tokens.findWord(NAME + 1, 'publication') + 1, node.publication, tokens),
    options: isSwitch ? [] : readOptions(node.options, tokens),
  };
}

function readOptions(nodes: Node[] | undefined, tokens: Tokens): Option[] {
  return each(nodes, 'DefElem').map(({ defname = '', arg, location }) => {
    const first = tokens.atByte(location);
    const last =
      tokens.find(first, ({ kind, value }) => kind === 'punctuation' && (value === ',' || value === ')')) - 1;
    const value = arg && {
      ...readValue(arg, tokens.list[first + 2]?.kind === 'string'),
      span: tokens.span(first + 2, last),
    };
    return { name: { name: defname, span: tokens.span(first) }, value, span: tokens.span(first, last) };
  });
}

function readValue(node: Node, isString: boolean): Omit<OptionValue, 'span'> {
  if ('Integer' in node) return { type: 'integer', text: String(node.Integer.ival ?? 0) };
  if ('Float' in node) return { type: 'float', text: node.Float.fval ?? '' };
  const text =
    'String' in node
      ? (node.String.sval ?? '')
      : strings(as(node, 'TypeName')?.names ?? as(node, 'List')?.items).join('.');
  return { type: hasPlaceholder(text) ? 'placeholder' : isString ? 'string' : 'word', text };
}
