import type { Catalog } from '../../catalog/model/catalog';
import type { Site, Subscription } from '../../catalog/model/objects';
import { SUBSCRIPTION_OPTIONS } from '../../postgres/options';
import { quoteName } from '../../postgres/quote';
import { hasPlaceholder } from '../../sql/placeholders';
import { ASSUMED_NAME } from '../assumed';
import type { DatabaseInFiles, Difference } from './difference';

/** Options that only say how a subscription begins, or that are compared as its state. */
const NOT_KEPT = ['connect', 'create_slot', 'enabled', 'copy_data', 'slot_name'];

/** A setting's value, where the files show it. */
interface Shown {
  readonly value: string;
  readonly site?: Site;
}

/** One that stands beside its own publication is meant for another database. */
function subscriptionsIn({ catalog, topology }: DatabaseInFiles): Subscription[] {
  return topology.links.flatMap(({ home, publisher, subscription }) =>
    home === catalog && publisher !== home ? [subscription] : [],
  );
}

/** Subscriptions hold passwords, so many teams make them by hand. The files answer for all only once they create one. */
export function showsSubscriptions(databases: readonly DatabaseInFiles[]): boolean {
  const all = databases.flatMap(subscriptionsIn);
  const isWhole =
    databases.every(({ catalog }) => !catalog.unfollowed) && !all.some(({ name }) => hasPlaceholder(name));
  return isWhole && all.some(({ created }) => created);
}

/** The server's subscriptions that no file names. */
export function unnamedSubscriptions(databases: readonly DatabaseInFiles[], server: Catalog): Subscription[] {
  const named = new Set([ASSUMED_NAME, ...databases.flatMap(subscriptionsIn).map(({ name }) => name)]);
  return server.subscriptions.values().filter(({ name }) => !named.has(name));
}

export function* compareSubscriptions(
  databases: readonly [DatabaseInFiles, ...DatabaseInFiles[]],
  server: Catalog,
): Iterable<Difference> {
  const seen = new Set<string>();
  for (const described of databases) {
    for (const expected of subscriptionsIn(described)) {
      if (seen.has(expected.name) || hasPlaceholder(expected.name)) continue;
      seen.add(expected.name);
      const actual = server.subscriptions.get(expected.name);
      if (!actual) {
        yield { kind: 'subscription-missing', described, expected };
        continue;
      }
      const onServer = settingsOf(actual, server.version);
      // A dump leaves its subscriptions disabled, for a person to start.
      const awaitsStart = expected.enabled === false && expected.created && !expected.refreshed;
      for (const [setting, { value, site }] of settingsOf(expected, server.version)) {
        const other = onServer.get(setting)?.value ?? value;
        if (other === value || hasPlaceholder(value) || (setting === 'enabled' && awaitsStart)) continue;
        yield {
          kind: 'subscription-setting',
          described,
          actual,
          setting,
          inFiles: value,
          onServer: other,
          site: site ?? expected.named,
        };
      }
    }
  }
  if (!showsSubscriptions(databases)) return;
  for (const actual of unnamedSubscriptions(databases, server))
    yield { kind: 'subscription-extra', described: databases[0], actual };
}

function settingsOf(subscription: Subscription, version: number): Map<string, Shown> {
  const { enabled, publications, publicationsKnown, slot, options, created } = subscription;
  const settings = new Map<string, Shown>();
  if (enabled !== undefined) settings.set('enabled', { value: String(enabled) });
  if (publicationsKnown) {
    const names = publications.map(({ name }) => quoteName(name)).sort();
    settings.set('publications', { value: names.join(', '), site: publications[0]?.site });
  }
  if (slot !== undefined) settings.set('slot_name', { value: slot ?? 'none', site: options.slot_name?.source?.site });
  for (const { name, since, defaultOn, values } of SUBSCRIPTION_OPTIONS) {
    const given = options[name];
    // The default of streaming changed in 18, and an upgraded server keeps the old one.
    if (
      NOT_KEPT.includes(name) ||
      since > version ||
      (!given && (!created || (name === 'streaming' && !isPulled(subscription))))
    )
      continue;
    const value = given?.value ?? defaultOn(version);
    const spelled = name === 'synchronous_commit' ? (SWITCHES[value] ?? value) : value;
    if (['true', 'false', ...Object.keys(values ?? {})].includes(spelled))
      settings.set(name, { value: spelled, site: given?.source?.site });
  }
  return settings;
}

const SWITCHES: Partial<Record<string, string>> = { true: 'on', yes: 'on', 1: 'on', false: 'off', no: 'off', 0: 'off' };

function isPulled({ pickedUp }: Subscription): boolean {
  return pickedUp !== undefined;
}
