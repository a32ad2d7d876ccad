import type { SourceFile } from '../../../../base/source';
import type { TableName } from '../../../database-view';
import { traitsOf } from '../../../layout/traits';
import { entryOf } from '../../../tools/changelog';
import { type ChangelogNode, changelogNodes, ownChangesStart } from '../../../tools/changelog-tree';
import { delimiterToSemicolon } from '../../../tools/conventions';
import { filesOf, LIQUIBASE } from '../../../tools/liquibase';
import { LazyScript, type Placement } from '../../sql';
import { substitute } from '../evaluate/strings';
import { rowOf, Text } from '../evaluate/values';
import type { Migration } from '../migration';
import { Change, CHANGES } from './liquibase-changes';

const NOT_CHANGES =
  /^(?:rollback|comment|validCheckSum|preConditions|modifySql|empty|output|stop|tagDatabase|insert|update|delete|load(?:Update)?Data|set\w+Remarks|\w+(?:View|Sequence|Procedure|Function|Trigger))$/;
const HEADING = ['dbms', 'context', 'contextFilter', 'labels', 'ignore', 'failOnError'];

/** Runs a changelog's changesets, and the files that it includes between them. */
export class Changelog {
  readonly #properties: Map<string, string>;
  readonly #running = new Set<SourceFile>();

  constructor(
    private readonly migration: Migration,
    private readonly placement: Placement,
  ) {
    const remembered = migration.database.recall('properties');
    this.#properties = new Map(remembered instanceof Map ? (remembered as Map<string, string>) : []);
  }

  run(): void {
    const { file, database } = this.migration;
    const { files, index } = this.placement.folder;
    // A changelog that only includes others is in no history, but may define properties.
    if (!(database.recall('properties') instanceof Map) && index !== undefined)
      this.#collectProperties(files.get(index));
    const nodes = changelogNodes(file);
    this.#runNodes(
      file,
      nodes.filter((node, at) => at >= ownChangesStart(nodes) || node.name === 'property'),
      this.placement.heading,
    );
    database.remember('properties', this.#properties);
  }

  #collectProperties(file: SourceFile | undefined): void {
    if (!file || this.#running.has(file)) return;
    this.#running.add(file);
    this.migration.read(file.path, file);
    for (const node of changelogNodes(file)) {
      if (node.name === 'property') this.#define(node);
      else if (/^include/.test(node.name))
        for (const included of this.#filesOf(node, file))
          if (ownChangesStart(changelogNodes(included)) === Infinity) this.#collectProperties(included);
    }
    this.#running.delete(file);
  }

  /** The first definition counts. */
  #define(node: ChangelogNode): void {
    const { name, value } = node.attributes;
    if (name !== undefined && value !== undefined && this.#heading(node, '').runs && !this.#properties.has(name))
      this.#properties.set(name, this.#expanded(value));
  }

  readonly #expanded = (text: string): string =>
    text.replace(/\$\{([^}\s]+)\}/g, (mark, name: string) => this.#properties.get(name) ?? mark);

  #heading(
    { attributes }: ChangelogNode,
    inherited: string,
  ): { text: string; runs: boolean; isConditional: boolean; node: string | undefined } {
    const text = [
      ...HEADING.flatMap((key) => (attributes[key] === undefined ? [] : `${key}:"${attributes[key]}"`)),
      inherited,
    ].join(' ');
    return { text, runs: true, isConditional: false, node: undefined, ...LIQUIBASE.syntax?.readHeading?.(text) };
  }

  #filesOf(node: ChangelogNode, from: SourceFile): SourceFile[] {
    const entry = entryOf(node, from.path);
    return (entry ? filesOf(entry, this.placement.folder.files) : []).flatMap(
      (path) => this.migration.read(path, from) ?? [],
    );
  }

  #runNodes(file: SourceFile, nodes: readonly ChangelogNode[], inherited: string): void {
    if (this.#running.has(file)) return;
    this.#running.add(file);
    for (const node of nodes) {
      const heading = this.#heading(node, inherited);
      if (node.name === 'property') this.#define(node);
      else if (node.name === 'changeSet' && heading.runs) this.#runChangeSet(node, file, heading);
      else if (/^include/.test(node.name) && heading.runs)
        for (const included of this.#filesOf(node, file)) this.#include(included, heading.text);
    }
    this.#running.delete(file);
  }

  #include(file: SourceFile, heading: string): void {
    if (!/sql$/i.test(file.path)) return this.#runNodes(file, changelogNodes(file), heading);
    for (const entry of new LazyScript(file, traitsOf(file.text), { ...this.placement, heading }).entries)
      this.migration.output.add(entry);
  }

  #runChangeSet(
    changeSet: ChangelogNode,
    file: SourceFile,
    heading: { isConditional: boolean; node: string | undefined },
  ): void {
    const { output } = this.migration;
    const preconditions = changeSet.children.find(({ name }) => name === 'preConditions');
    const skips = /^(?:MARK_RAN|CONTINUE)$/i.test(
      preconditions?.attributes.onFail ??
        preconditions?.children.find((child) => child.attributes.onFail)?.attributes.onFail ??
        '',
    );
    const holds = preconditions && skips ? this.#holds(preconditions) : true;
    if (holds === false) return;
    output.transaction(changeSet.attributes.runInTransaction !== 'false', {
      isConditional: heading.isConditional,
      node: heading.node,
    });
    if (holds === undefined) output.open(changeSet.head);
    for (const node of changeSet.children.flatMap((child) => (child.name === 'changes' ? child.children : child)))
      if (this.#heading(node, '').runs && !NOT_CHANGES.test(node.name))
        this.#runChange(node, file, changeSet.attributes.objectQuotingStrategy);
    if (holds === undefined) output.close(changeSet.head);
  }

  #holds(node: ChangelogNode): boolean | undefined {
    const change = new Change(node, this.migration, this.#expanded, false);
    const answers = node.children.map((child) => this.#holds(child));
    const all = answers.includes(false) ? false : answers.includes(undefined) ? undefined : true;
    switch (node.name) {
      case 'preConditions':
      case 'and':
        return all;
      case 'or':
        return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
      case 'not':
        return answers.includes(true) ? false : answers.includes(undefined) ? undefined : true;
      case 'dbms':
        return LIQUIBASE.syntax?.readHeading?.(`dbms:"${change.text('type')}"`).runs;
      case 'tableExists':
        return change.table().exists;
      case 'columnExists':
        return change.table().exists === false ? false : change.table().hasColumn(change.name('columnName'));
      default:
        return undefined;
    }
  }

  #runChange(node: ChangelogNode, file: SourceFile, quoting: string | undefined): void {
    const { migration } = this;
    const isQuoted =
      (quoting ?? /objectQuotingStrategy\W+(\w+)/.exec(file.text.slice(0, file.text.indexOf('changeSet')))?.[1]) ===
      'QUOTE_ALL_OBJECTS';
    const change = new Change(node, migration, this.#expanded, isQuoted);
    const run = rowOf(CHANGES, node.name);
    if (run) return run(change);
    if (node.name === 'sql') return this.#send(new Text(node.text), change);
    const [sqlFile] = node.name === 'sqlFile' ? this.#filesOf(node, file) : [];
    if (sqlFile)
      return this.#send(Text.of(sqlFile.text, { file: sqlFile, start: 0, end: sqlFile.text.length }), change);
    const tables: TableName[] | 'any' = change.text('tableName') === undefined ? 'any' : [change.table().name];
    migration.output.gap(node.head, `Replint does not follow this ${node.name}`, tables);
  }

  #send(sql: Text, change: Change): void {
    const delimiter = change.text('endDelimiter')?.replace(/\\[nrs][*+?]?|[\\\s]/g, '') ?? '';
    const ended = new Text(
      sql.pieces.map((piece) => ({ ...piece, text: delimiterToSemicolon(piece.text, delimiter) })),
    );
    const filled = substitute(ended, /\$\{([^}\s]+)\}/g, ([, name = '']) => this.#properties.get(name));
    this.migration.output.sql(filled.pieces, change.text('splitStatements') === 'false' ? 'one' : 'each');
  }
}
