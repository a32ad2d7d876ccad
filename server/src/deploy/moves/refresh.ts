import { listOf } from '../../base/wording';
import type { Table } from '../../catalog/model/objects';
import { quoteName } from '../../postgres/quote';
import { mentionsOn, namesTable } from '../../replication/history-queries';
import type { Link, Topology } from '../../replication/topology';
import type { Mirror } from '../mirror';
import type { Move } from '../move';
import { subscriptionsOfSql } from '../readers';
import type { TableState } from '../table-state';
import { deleteRows, type Membership } from './membership';

/** The moves that end a deploy after which a reader gets other tables than before, or has to copy some anew. */
export function refreshMoves(topology: Topology, mirror: Mirror, { joined }: Membership): Move[] {
  const { start, end, moments } = mirror.timeline;
  const last = moments.at(-1);
  const named = [...end.values()].filter((state) => mirror.reception.isNamed(state));
  const copied = named.filter(({ table }) => joined.has(table) || mirror.recopies.has(table));
  const left = [...end.values()].filter(
    (state) => mirror.reception.isNamed(start.get(state.table)) && !mirror.reception.isNamed(state),
  );
  if (!last || copied.length + left.length === 0) return [];
  const base = { tick: last.tick, span: last.statement.span, tables: [], alters: [], uses: [], isLate: true };

  const emptying = copied
    .filter((state) => !mirror.recopies.has(state.table) && mayHaveRows(topology, mirror, state))
    .map((state) => ({
      ...base,
      sql: deleteRows(state, mirror.counterparts.get(state.table)?.own),
      what: `empties ${state.label}, whose rows the copy would collide with`,
      tables: state.family,
      isRepair: true,
      destroysData: true,
    }));
  const labels = (states: readonly TableState[]): string => listOf(states.map(({ label }) => label));
  const what = [
    ...(copied.length > 0 ? [`copies ${labels(copied)}`] : []),
    ...(left.length > 0 ? [`stops following ${labels(left)}`] : []),
  ].join(' and ');
  const links = linksCarrying(mirror, [...copied, ...left]);
  const twoPhase = links.find(({ subscription }) => subscription.options.two_phase?.value === 'true');
  if (twoPhase && copied[0]) {
    mirror.refuse(
      (joined.get(copied[0].table) ?? mirror.recopies.get(copied[0].table) ?? base).span,
      `${labels(copied)} must be copied, which subscription ${quoteName(twoPhase.subscription.name)} refuses since it has two_phase on. Use a subscription of its own for that.`,
    );
  }
  const refreshes = left.length > 0 ? ('removing' as const) : ('adding' as const);
  const sqls = refreshSql(mirror, links, copied.length > 0);
  return [...emptying, ...sqls.map((sql) => ({ ...base, sql, what, refreshes, standsAlone: true }))];
}

export function linksCarrying(mirror: Mirror, states: readonly TableState[]): readonly Link[] {
  const { reader, timeline } = mirror;
  const publications = states
    .flatMap(({ table }) => [timeline.start.get(table), timeline.end.get(table)])
    .flatMap((state) => mirror.reception.sendingsTo(state).map(({ publication }) => publication));
  return reader.links.filter(
    ({ subscription }) => reader.upstream ?? subscription.publications.some(({ name }) => publications.includes(name)),
  );
}

/** Where the files name no subscription, psql asks the server for them. */
function refreshSql({ reader }: Mirror, links: readonly Link[], copies: boolean): string[] {
  const action = `REFRESH PUBLICATION${copies ? '' : ' WITH (copy_data = false)'}`;
  if (reader.links.length > 0)
    return links.map(({ subscription }) => `ALTER SUBSCRIPTION ${quoteName(subscription.name)} ${action};`);
  return [
    `SELECT format('ALTER SUBSCRIPTION %I ${action}', subname)
${subscriptionsOfSql(reader)} \\gexec`,
  ];
}

/** Whether the subscriber's table got rows under another name, from its own files, or when it was published before. */
function mayHaveRows(topology: Topology, mirror: Mirror, { table, family }: TableState): boolean {
  const { catalog, start, moments } = mirror.timeline;
  const counterpart = mirror.counterparts.get(table);
  if (family.some((member) => mirror.reception.receivesAt(member, 0) && mirror.counterparts.has(member))) return true;
  if (!counterpart?.own && !counterpart?.isPartitioned && mirror.showsTables) return false;
  const isPending = new Set(moments.map(({ statement }) => statement));
  const fills = (own: Table | undefined): boolean =>
    own?.writes.some(({ actions, site }) => actions.includes('insert') && !mirror.isOwnPending(site)) === true;
  const former = start.get(table);
  const wasListed = [...mirror.reader.publications]
    .flatMap((name) => mentionsOn(topology, catalog).publications.get(name) ?? [])
    .some(
      ({ execution, command }) =>
        !isPending.has(execution.statement) &&
        execution.order > (table.created?.execution.order ?? 0) &&
        command.items.some((item) => former && item.kind === 'table' && namesTable(item, former.schema, former.name)),
    );
  return fills(counterpart?.own) || wasListed;
}
