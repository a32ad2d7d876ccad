// Which consumers are deployed side by side, as against alternatives and the copies for other environments.
import { basename, dirname, resolve } from 'node:path';
import { isMap, isScalar, isSeq, parseDocument } from 'yaml';
import type { SourceFile } from '../../base/source';
import type { Consumer } from './config-file';
import type { Connector } from './connector';
import type { SubscriptionResource } from './resources';

/** A consumer that reads a slot. */
export type SlotReader = Connector | SubscriptionResource;

const ENVIRONMENT =
  /(?<![a-z])(?:dev(?:elop(?:ment)?)?|local(?:host)?|test(?:ing)?|qa|uat|ci|stag(?:e|ing)|stg|(?:pre|non)?prod(?:uction)?|prd|sandbox|demo|example|sample|template)(?![a-z])/;

export function readsSlot(consumer: Consumer): consumer is SlotReader {
  return consumer.kind !== 'publication';
}

export class Deployments {
  #declared: Set<string>[] | undefined;

  constructor(private readonly kustomizations: readonly SourceFile[]) {}

  runTogether(first: SlotReader, second: SlotReader): boolean {
    const areTwo = differ(first.name, second.name) || differ(targetOf(first), targetOf(second));
    if (!areTwo || !shareServer(first, second)) return false;
    const [one, other] = [first.file.path, second.file.path];
    if (one === other || this.declaresBoth(one, other)) return true;
    const areNamedAlike = ![one, other].some((path) => ENVIRONMENT.test(wordsOf(basename(path))));
    return dirname(one) === dirname(other) && areNamedAlike && haveSeparateTables(first, second);
  }

  /** Whether one kustomization deploys both files. */
  declaresBoth(one: string, other: string): boolean {
    return this.#declaredPaths().some((paths) => paths.has(one) && paths.has(other));
  }

  /** For each kustomization, the files that it declares, itself or through the folders that it names. */
  #declaredPaths(): Set<string>[] {
    if (this.#declared) return this.#declared;
    const byFolder = new Map(this.kustomizations.map((file) => [dirname(file.path), resourcesOf(file)]));
    return (this.#declared = [...byFolder.values()].map((own) => {
      const paths = new Set(own);
      for (const path of paths) for (const inner of byFolder.get(path) ?? []) paths.add(inner);
      return paths;
    }));
  }
}

function resourcesOf({ path, text }: SourceFile): string[] {
  const { contents } = parseDocument(text, { schema: 'failsafe', prettyErrors: false });
  const lists = isMap(contents) ? ['resources', 'bases', 'components'].map((key) => contents.get(key, true)) : [];
  const items = lists.flatMap((list: unknown) => (isSeq(list) ? list.items : []));
  return items.filter(isScalar).map(({ value }) => resolve(dirname(path), String(value)));
}

const differ = (first?: string, second?: string): boolean =>
  first !== undefined && second !== undefined && first !== second;

const wordsOf = (name: string): string => name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase();

function targetOf(reader: SlotReader): string | undefined {
  return reader.kind === 'connector' ? reader.database : reader.node;
}

function shareServer(first: SlotReader, second: SlotReader): boolean {
  const { host, port } = first;
  if (host === undefined || port === undefined || host !== second.host || port !== second.port) return false;
  // In Kubernetes a bare host name is a service of the reader's own namespace.
  return host.includes('.') || !differ(first.namespace, second.namespace);
}

/** Only lists of plain names can be seen to share no table. Without a list a connector takes them all. */
function haveSeparateTables(first: SlotReader, second: SlotReader): boolean {
  if (first.kind !== 'connector' || second.kind !== 'connector') return true;
  return (['table', 'schema'] as const).some((kind) => {
    const [one, other] = [first.list(kind, 'include'), second.list(kind, 'include')];
    if (!one || !other) return false;
    const avoids = (names: typeof one, list: typeof one): boolean =>
      names.patterns.length > 0 &&
      names.patterns.every(({ literal }) => literal !== undefined && list.has(literal) === false);
    return avoids(one, other) || avoids(other, one);
  });
}
