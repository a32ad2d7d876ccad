// CloudNativePG's resources.
import { dirname } from 'node:path';
import type { SourceFile, Span } from '../../base/source';
import { OPERATOR_GROUP } from './recognise';
import { type Document, Section } from './section';

abstract class Resource {
  constructor(
    readonly file: SourceFile,
    /** By their paths from the top of the resource, such as `spec.name`. */
    readonly settings: Section,
  ) {}

  get span(): Span {
    return this.settings.placeOf('spec.name');
  }

  /** The name in PostgreSQL. */
  get name(): string | undefined {
    return this.settings.value('spec.name');
  }

  get namespace(): string | undefined {
    return this.settings.value('metadata.namespace');
  }

  /** The node on which the operator runs its SQL. */
  get node(): string {
    const { settings } = this;
    return `${settings.value('spec.cluster.name') ?? 'cluster'}/${settings.value('spec.dbname') ?? 'database'}`;
  }

  /** The paths of a list's items. */
  itemsOf(path: string): string[] {
    return [...this.settings.entries.keys()].filter(
      (key) => key.startsWith(`${path}.`) && /^\d+$/.test(key.slice(path.length + 1)),
    );
  }
}

export class PublicationResource extends Resource {
  readonly kind = 'publication';

  get publication(): string | undefined {
    return this.name;
  }
}

export class SubscriptionResource extends Resource {
  readonly kind = 'subscription';
  /** The Cluster's entry for the publisher, which may be in another file. */
  externalCluster: { settings: Section; path: string } | undefined;

  get label(): string {
    return this.name ?? '';
  }

  get publication(): string | undefined {
    return this.settings.value('spec.publicationName');
  }

  get slot(): string | undefined {
    const slot = this.settings.value('spec.parameters.slot_name', this.name);
    return /^none$/i.test(slot ?? '') ? undefined : slot;
  }

  get isStopped(): boolean {
    return ['enabled', 'connect'].some((key) =>
      /^(?:false|off)$/i.test(this.settings.value(`spec.parameters.${key}`) ?? ''),
    );
  }

  get host(): string | undefined {
    return this.connectionValue('host')?.toLowerCase();
  }

  get port(): string | undefined {
    return this.connectionValue('port', '5432');
  }

  /** The publisher's database. */
  get database(): string | undefined {
    return this.settings.value('spec.publicationDBName', this.connectionValue('dbname'));
  }

  /** Undefined where options of the connection may change what the role sees. */
  get user(): string | undefined {
    return this.connectionValue('options', '') === '' ? this.connectionValue('user') : undefined;
  }

  connectionValue(key: string, fallback?: string): string | undefined {
    const { externalCluster } = this;
    return externalCluster?.settings.value(`${externalCluster.path}.connectionParameters.${key}`, fallback);
  }

  /** Takes the Cluster of its name that is nearest: in its file, else in its folder, else anywhere if there is just one. */
  connectThrough(clusters: readonly ClusterResource[]): void {
    const [name, external] = ['spec.cluster.name', 'spec.externalClusterName'].map((key) => this.settings.value(key));
    const named = clusters.filter(({ settings }) => name !== undefined && settings.value('metadata.name') === name);
    const [cluster, rival] =
      [
        named.filter(({ file }) => file === this.file),
        named.filter(({ file }) => dirname(file.path) === dirname(this.file.path)),
      ].find(({ length }) => length > 0) ?? named;
    const path = cluster
      ?.itemsOf('spec.externalClusters')
      .find((item) => external !== undefined && cluster.settings.value(`${item}.name`) === external);
    this.externalCluster = cluster && path && !rival ? { settings: cluster.settings, path } : undefined;
  }
}

export class ClusterResource extends Resource {
  readonly kind = 'cluster';
}

const KINDS = new Map<string | undefined, new (file: SourceFile, settings: Section) => AnyResource>([
  ['Publication', PublicationResource],
  ['Subscription', SubscriptionResource],
  ['Cluster', ClusterResource],
]);

type AnyResource = PublicationResource | SubscriptionResource | ClusterResource;

export function resourcesIn(file: SourceFile, document: Document): AnyResource[] {
  return document.entries
    .filter(({ path, value }) => path.endsWith('.apiVersion') && value?.startsWith(OPERATOR_GROUP))
    .flatMap((anchor) => {
      const settings = new Section(document, anchor.path.slice(0, -'apiVersion'.length), anchor);
      const Kind = KINDS.get(settings.value('kind'));
      return Kind && settings.get('spec') ? new Kind(file, settings) : [];
    });
}
