import { basename } from 'node:path';
import type { SourceFile, Span } from '../../base/source';
import type { Action } from '../../postgres/options';
import type { Entry } from './entry';
import { foldCase } from './java-pattern';
import { itemsOf, NameList, type NamePattern, patternOf } from './name-list';
import { CONNECTOR_CLASS } from './recognise';
import { type Document, Section } from './section';

const MODES = ['all_tables', 'filtered', 'no_tables', 'disabled'] as const;
const OPERATIONS: Readonly<Record<Action, string>> = { insert: 'c', update: 'u', delete: 'd', truncate: 't' };

type ListKind = 'schema' | 'table' | 'column';

/** A Debezium connector for PostgreSQL. Each answer is undefined where the config leaves it unknown. */
export class Connector {
  readonly kind = 'connector';
  readonly #lists = new Map<string, NameList | undefined>();
  readonly #captured = new Map<string, boolean | undefined>();

  constructor(
    readonly file: SourceFile,
    /** By Debezium's own keys, such as `slot.name`, however the file spells them. */
    readonly settings: Section,
    /** What stands around the settings: a Kubernetes resource, or a request to Kafka Connect. */
    private readonly holder: Section,
  ) {}

  /** The connector's class, which is where a finding about the whole connector goes. */
  get span(): Span {
    return this.settings.placeOf('connector.class');
  }

  get name(): string | undefined {
    const { holder, settings } = this;
    const entry = [holder.get('metadata.name'), holder.get('name'), settings.get('name')].find(Boolean);
    return (entry ?? settings.get('topic.prefix') ?? settings.get('database.server.name'))?.value;
  }

  /** For messages: its name, or else that of its file. */
  get label(): string {
    return this.name ?? basename(this.file.path);
  }

  get namespace(): string | undefined {
    return this.holder.value('metadata.namespace');
  }

  get isStopped(): boolean {
    return [this.holder.value('spec.state'), this.holder.value('initial_state')].some((state) =>
      /^stopped$/i.test(state ?? ''),
    );
  }

  get host(): string | undefined {
    return this.settings.value('database.hostname')?.toLowerCase();
  }

  get port(): string | undefined {
    return this.settings.value('database.port', '5432');
  }

  get database(): string | undefined {
    return this.settings.value('database.dbname');
  }

  get slot(): string | undefined {
    return this.streams ? this.settings.value('slot.name', 'debezium') : undefined;
  }

  /** A value that is one of a few words, which Debezium reads in any letter case. */
  word(key: string, fallback: string): string | undefined {
    return this.settings.value(key, fallback)?.toLowerCase();
  }

  get streams(): boolean | undefined {
    const mode = this.word('snapshot.mode', 'initial');
    return mode === undefined ? undefined : mode !== 'initial_only';
  }

  /** The name as it is written. Undefined also for a connector that uses no publication. */
  get writtenPublication(): string | undefined {
    const usesOne = this.streams && this.word('plugin.name', 'decoderbufs') === 'pgoutput';
    return usesOne ? this.settings.value('publication.name', 'dbz_publication') : undefined;
  }

  /** The name as the server reads it, since it is sent unquoted. */
  get publication(): string | undefined {
    const written = this.writtenPublication;
    return written && (/^"([^"]+)"$/.exec(written)?.[1] ?? foldCase(written));
  }

  get mode(): (typeof MODES)[number] | undefined {
    const mode = this.word('publication.autocreate.mode', 'all_tables');
    return MODES.find((known) => known === mode);
  }

  skips(action: Action): boolean | undefined {
    return this.word('skipped.operations', 't')
      ?.split(/\s*,\s*/)
      .includes(OPERATIONS[action]);
  }

  /** Undefined for one that is missing or empty. */
  list(kind: ListKind, effect: 'include' | 'exclude'): NameList | undefined {
    const key = `${kind}.${effect}.list`;
    if (!this.#lists.has(key)) {
      const entry =
        this.settings.get(key) ?? this.settings.get(`${kind}.${effect === 'include' ? 'white' : 'black'}list`);
      this.#lists.set(key, entry && entry.value?.trim() !== '' ? new NameList(entry) : undefined);
    }
    return this.#lists.get(key);
  }

  /** Whether a schema, `schema.table` or `schema.table.column` passes the lists of its kind. */
  passes(kind: ListKind, name: string): boolean | undefined {
    const include = this.list(kind, 'include');
    if (include) return include.has(name);
    const exclude = this.list(kind, 'exclude');
    const isExcluded = exclude ? exclude.has(name) : this.settings.isOpen ? undefined : false;
    return isExcluded === undefined ? undefined : !isExcluded;
  }

  get signalTables(): NamePattern[] {
    const entry = this.settings.get('signal.data.collection');
    return entry?.value === undefined ? [] : itemsOf(entry).map(patternOf);
  }

  /** Whether the connector keeps the changes that arrive under this name. */
  captures(schema: string, table: string): boolean | undefined {
    const name = `${schema}.${table}`;
    if (!this.#captured.has(name)) {
      const answers = [this.passes('schema', schema), this.passes('table', name)];
      const isListed = answers.includes(false) ? false : answers.includes(undefined) ? undefined : true;
      const maySignal = this.settings.value('signal.data.collection', '') === undefined;
      const isSignal = this.signalTables.some((pattern) => pattern.matches(name));
      this.#captured.set(name, isSignal || isListed || (maySignal ? undefined : isListed));
    }
    return this.#captured.get(name);
  }

  get hasHeartbeat(): boolean | undefined {
    const interval = this.settings.value('heartbeat.interval.ms', '0');
    return interval === undefined ? undefined : Number(interval) > 0;
  }

  /** The entries of `replica.identity.autoset.values`, each with what follows REPLICA IDENTITY. */
  get autosetIdentities(): { pattern: NamePattern; identity: string }[] | undefined {
    const key = 'replica.identity.autoset.values';
    const entry = this.settings.get(key);
    if (this.settings.value(key, '') === undefined) return undefined;
    return (entry ? itemsOf(entry) : []).flatMap((item) => {
      const [, text, identity = ''] = /^(.+?)\s*:\s*(full|default|nothing|index\s+\S+)$/is.exec(item.text) ?? [];
      const clause = identity.replace(/^index\s/i, 'USING INDEX ');
      return text === undefined ? [] : { pattern: patternOf({ ...item, text }), identity: clause };
    });
  }
}

export function connectorsIn(file: SourceFile, document: Document): Connector[] {
  return document.entries
    .filter(({ value }) => value?.trim() === CONNECTOR_CLASS)
    .flatMap((anchor) => {
      const settings = settingsAround(anchor, document);
      if (!settings) return [];
      settings.isOpen ||= isPartial(settings, file.path);
      hideOverridden(settings, document);
      const outer = /^(.*?\.)(?:spec\.(?:source\.)?class|(?:spec\.)?config\.connector\.class)$/.exec(anchor.path)?.[1];
      return new Connector(file, settings, outer === undefined ? settings : new Section(document, outer, anchor));
    });
}

function settingsAround(anchor: Entry, document: Document): Section | undefined {
  const { path } = anchor;
  const without = (end: string): string => path.slice(0, -end.length);
  if (path.endsWith('.connector.class')) return new Section(document, without('connector.class'), anchor);
  if (/[._]CONNECTOR_CLASS$/.test(path)) return new Section(document, without('CONNECTOR_CLASS'), anchor, true);
  if (!path.endsWith('.class')) return undefined;
  const settings = new Section(document, `${without('class')}config.`, anchor);
  // A resource that repeats the class in its config is found by that entry.
  return settings.entries.size === 0 || settings.get('connector.class') ? undefined : settings;
}

/** A chart's values without the server's address are only a part of a config, and its templates have the rest. */
function isPartial(settings: Section, path: string): boolean {
  return /values/i.test(basename(path)) && !settings.get('database.hostname');
}

/** Quarkus lets a key such as `%prod.debezium.source.slot.name` outrank the plain one. */
function hideOverridden(settings: Section, { entries }: Document): void {
  const { path } = settings.anchor;
  const prefix = path.replace(/%\w+\./, '').slice(0, -'connector.class'.length);
  for (const entry of entries) {
    const plain = entry.path.replace(/%(?!dev\.|test\.)\w+\./, '');
    const isInherited = path.includes('%') && plain === entry.path;
    const key = plain.slice(prefix.length);
    if (!plain.startsWith(prefix) || settings.get(key)?.path === entry.path) continue;
    if (isInherited ? !settings.get(key) : plain !== entry.path && !path.includes('%'))
      settings.entries.set(key, isInherited ? entry : { ...entry, value: undefined });
  }
}
