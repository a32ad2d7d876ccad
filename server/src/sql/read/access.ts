// Roles, owners and row security. Only a question about a snapshot needs them, so they are read on demand.
import { Fragment } from '../../base/fragment';
import { type Span, textOf } from '../../base/source';
import type { QualifiedName, Statement } from '../command';
import { Tokens } from './tokens';

export interface PolicyParts {
  readonly roles: readonly string[] | undefined;
  /** Whether the USING clause is the constant true; undefined without one. */
  readonly showsAll: boolean | undefined;
}

export type AccessChange =
  /** The attributes are words such as `nobypassrls`. */
  | { kind: 'role'; role: string; isCreation: boolean; attributes: readonly string[] }
  | { kind: 'role-gone'; role: string }
  | { kind: 'membership'; member: string; group: string; isGranted: boolean }
  /** The role may own any table, as it runs statements or owns their database. */
  | { kind: 'may-own'; role: string }
  /** `row_security` for a role, or for all roles. */
  | { kind: 'setting'; role: string | undefined; isOff: boolean }
  | { kind: 'owner'; table: QualifiedName; role: string }
  | { kind: 'row-security' | 'force'; table: QualifiedName; isOn: boolean; span: Span }
  | ({ kind: 'policy'; table: QualifiedName; name: string; isRestrictive: boolean; isForReads: boolean } & PolicyParts)
  | ({ kind: 'alter-policy'; table: QualifiedName; name: string; newName: string | undefined } & PolicyParts)
  | { kind: 'drop-policy'; table: QualifiedName; name: string };

const ABOUT_ACCESS =
  /^(?:(?:create|alter|drop)\s+(?:role|user|group|policy|database)\s|(?:grant|revoke)\s(?![^]*\son\s)|reassign\s|set\s+(?:\w+\s+)?(?:role|authorization)\s|alter\s+(?:table|schema)\s[^]*\s(?:row\s+level|owner\s+to)\s|create\s+schema\s[^]*\bauthorization\s)/i;

export function isAboutAccess(text: string): boolean {
  return ABOUT_ACCESS.test(text);
}

export function readAccess({ span, text }: Statement): AccessChange[] {
  const tokens = new Tokens(textOf(span) === text ? Fragment.ofSpan(span) : Fragment.of(span, text));
  const [verb, object] = [valueAt(tokens, 0), valueAt(tokens, 1)];
  if (verb === 'grant' || verb === 'revoke') return readMembership(tokens, verb === 'grant');
  if (verb === 'set' || verb === 'reassign') return [{ kind: 'may-own', role: valueAt(tokens, tokens.last) }];
  if (object === 'policy') return [readPolicy(tokens, verb)];
  if (object === 'table') return readTableAccess(tokens);
  if (object !== 'database' && object !== 'schema') return readRole(tokens, verb);
  let owner = tokens.skipWords(tokens.findWord(2, 'owner', 'authorization') + 1, 'to');
  if (tokens.isSymbol(owner, '=')) owner++;
  return owner <= tokens.last ? [{ kind: 'may-own', role: valueAt(tokens, owner) }] : readSetting(tokens, undefined);
}

const valueAt = ({ list }: Tokens, index: number): string => list[index]?.value ?? '';

/** The comma-separated names that start here. */
function namesFrom(tokens: Tokens, first: number): string[] {
  const names = [valueAt(tokens, first)];
  for (let at = first + 1; tokens.isSymbol(at, ','); at += 2) names.push(valueAt(tokens, at + 1));
  return names;
}

function readMembership(tokens: Tokens, isGranted: boolean): AccessChange[] {
  const members = namesFrom(tokens, tokens.findWord(1, isGranted ? 'to' : 'from') + 1);
  return namesFrom(tokens, 1).flatMap((group) =>
    members.map((member) => ({ kind: 'membership', member, group, isGranted })),
  );
}

function readSetting(tokens: Tokens, role: string | undefined): AccessChange[] {
  const at = tokens.findWord(2, 'row_security');
  const isOff = /^(?:off|false|no|0)$/i.test(valueAt(tokens, at + 2));
  return at <= tokens.last ? [{ kind: 'setting', role, isOff }] : [];
}

function readRole(tokens: Tokens, verb: string): AccessChange[] {
  if (tokens.isWord(2, 'mapping')) return [];
  if (verb === 'drop')
    return namesFrom(tokens, tokens.skipWords(2, 'if', 'exists')).map((role) => ({ kind: 'role-gone', role }));
  const role = valueAt(tokens, 2);
  if (tokens.isWord(3, 'rename')) return [{ kind: 'role-gone', role }];
  const attributes = tokens.list.slice(3).flatMap(({ kind, value }) => (kind === 'word' ? value : []));
  const list = tokens.findWord(3, 'role', 'group', 'user');
  const memberships = (list <= tokens.last ? namesFrom(tokens, list + 1) : []).map((other): AccessChange => {
    const [member, group] = tokens.isWord(list - 1, 'in') ? [role, other] : [other, role];
    return { kind: 'membership', member, group, isGranted: !tokens.isWord(list - 1, 'drop') };
  });
  return [
    { kind: 'role', role, isCreation: verb === 'create', attributes },
    ...memberships,
    ...readSetting(tokens, tokens.isWord(2, 'all') ? undefined : role),
  ];
}

function readTableAccess(tokens: Tokens): AccessChange[] {
  const name = tokens.skipWords(2, 'if', 'exists', 'only');
  const table = tokens.qualifiedName(name);
  return tokens.items(tokens.endOfName(name) + 1, tokens.last).flatMap(([first, last]): AccessChange | [] => {
    if (tokens.isWord(first, 'owner')) return { kind: 'owner', table, role: valueAt(tokens, last) };
    if (!tokens.isWord(last - 1, 'level') || !tokens.isWord(last, 'security')) return [];
    const kind = tokens.isWord(first, 'enable', 'disable') ? 'row-security' : 'force';
    return { kind, table, isOn: tokens.isWord(first, 'enable', 'force'), span: tokens.span(first, last) };
  });
}

function readPolicy(tokens: Tokens, verb: string): AccessChange {
  const nameAt = verb === 'drop' ? tokens.skipWords(2, 'if', 'exists') : 2;
  const [name, table] = [valueAt(tokens, nameAt), tokens.qualifiedName(nameAt + 2)];
  if (verb === 'drop') return { kind: 'drop-policy', table, name };
  const rest = tokens.endOfName(nameAt + 2) + 1;
  const [to, using, command] = [
    tokens.findWord(rest, 'to'),
    tokens.findWord(rest, 'using'),
    tokens.findWord(rest, 'for'),
  ];
  const condition = tokens.list
    .slice(using + 1, tokens.closing(using + 1))
    .filter(({ kind }) => kind !== 'punctuation');
  const isRename = tokens.isWord(rest, 'rename');
  const parts = {
    table,
    name,
    roles: to <= tokens.last && !isRename ? namesFrom(tokens, to + 1) : undefined,
    showsAll: using <= tokens.last ? /^(?:true|1=1)$/.test(condition.map(({ value }) => value).join('')) : undefined,
  };
  if (verb === 'alter')
    return { kind: 'alter-policy', ...parts, newName: isRename ? valueAt(tokens, to + 1) : undefined };
  const isForReads = command > tokens.last || tokens.isWord(command + 1, 'all', 'select');
  return { kind: 'policy', ...parts, isRestrictive: tokens.isWord(rest + 1, 'restrictive'), isForReads };
}
