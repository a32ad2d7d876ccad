import { isAbsolute } from 'node:path';
import { appendTo, groupBy } from '../../base/collections';
import type { SourceFile } from '../../base/source';
import { byName } from '../tools/order';
import { ConfigFile, type Consumer } from './config-file';
import { declaresConsumers, isKustomization } from './recognise';
import { Deployments, readsSlot, type SlotReader } from './together';

/** What all of a project's configs declare. */
export interface Declarations {
  /** In the order of their paths. */
  readonly configs: readonly ConfigFile[];
  readonly consumers: readonly Consumer[];
  /** The others that run together with a consumer and have its slot or its publication. */
  readonly companions: ReadonlyMap<Consumer, readonly SlotReader[]>;
}

/** The configs among a project's files. They have no part in its layout, so an edit to one moves no migration. */
export class Configs {
  readonly #configs = new Map<string, ConfigFile>();
  readonly #kustomizations = new Map<string, SourceFile>();

  get(path: string): ConfigFile | undefined {
    return this.#configs.get(path);
  }

  file(path: string): SourceFile | undefined {
    return this.#configs.get(path)?.file ?? this.#kustomizations.get(path);
  }

  paths(): string[] {
    return [...this.#configs.keys(), ...this.#kustomizations.keys()];
  }

  /** Says whether the file is one of these. */
  set(file: SourceFile): boolean {
    const { path, text } = file;
    this.delete(path);
    if (isKustomization(path)) this.#kustomizations.set(path, file);
    else if (declaresConsumers(path, text) && isAbsolute(path)) this.#configs.set(path, new ConfigFile(file));
    return this.file(path) !== undefined;
  }

  delete(path: string): boolean {
    return this.#configs.delete(path) || this.#kustomizations.delete(path);
  }

  declarations(isExcluded: (path: string) => boolean): Declarations {
    const configs = [...this.#configs.values()]
      .filter(({ file }) => !isExcluded(file.path))
      .sort((first, second) => byName(first.file.path, second.file.path));
    const sound = configs.filter(({ problem }) => !problem);
    const consumers = sound.flatMap((config) => config.consumers);
    const clusters = sound.flatMap((config) => config.clusters);
    for (const consumer of consumers) if (consumer.kind === 'subscription') consumer.connectThrough(clusters);
    return { configs, consumers, companions: this.#companionsAmong(consumers.filter(readsSlot)) };
  }

  #companionsAmong(readers: readonly SlotReader[]): Map<Consumer, SlotReader[]> {
    const deployments = new Deployments([...this.#kustomizations.values()]);
    const companions = new Map<Consumer, SlotReader[]>();
    const described = readers.map((reader) => ({ reader, slot: reader.slot, publication: reader.publication }));
    for (const onHost of groupBy(described, ({ reader }) => reader.host).values()) {
      for (const [at, { reader, slot, publication }] of onHost.entries()) {
        for (const other of onHost.slice(0, at)) {
          const mayClash = (slot && slot === other.slot) || (publication && publication === other.publication);
          if (!mayClash || !deployments.runTogether(reader, other.reader)) continue;
          appendTo(companions, reader, other.reader);
          appendTo(companions, other.reader, reader);
        }
      }
    }
    return companions;
  }
}
