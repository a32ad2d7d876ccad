// What the names and texts of a folder's loose scripts suggest about them.
import { basename } from 'node:path/posix';
import { groupBy } from '../../base/collections';
import type { PlacedFile } from './folders';
import { takesDown } from './roles';

const CREATE_TABLE = /^[ \t]*create\s+(?:unlogged\s+)?table\s+(?:if\s+not\s+exists\s+)?([^\s(;]+)/gim;

const tableNamesIn = (text: string): string[] => [
  ...new Set(
    [...text.matchAll(CREATE_TABLE)].map(([, name = '']) => name.toLowerCase().replace(/"|^"?public"?\./g, '')),
  ),
];
const changesTables = (text: string): boolean => /\b(?:alter\s+table|create\s+unique\s+index)\b/i.test(text);
const publishesInBulk = (text: string): boolean => /\bfor\s+all\s+tables\b|\btables\s+in\s+schema\b/i.test(text);

export function tablesCreatedBy({ file, folder, traits }: PlacedFile): string[] {
  return (traits.createsTable ? folder.files.ask(file.path, tableNamesIn) : undefined) ?? [];
}

export function stemOf({ name }: PlacedFile): string {
  return name.replace(/\.\w+$/, '');
}

/** Whether a script builds a database, and does not take one down again. */
export function isSetUp({ name, traits }: PlacedFile): boolean {
  return !traits.namesItsNodes && !takesDown(name);
}

/** A dump restates what the migrations beside it make. `add_schema_notes.sql` only sounds like one. */
export function isDumpOf(migrations: readonly PlacedFile[], script: PlacedFile): boolean {
  const name = basename(script.name);
  if (migrations.length === 0) return false;
  if (script.traits.dumpedFrom !== undefined || /^(?:schema|structure|dump)\.\w+$/i.test(name)) return true;
  if (!/schema|structure|dump|snapshot/i.test(name)) return false;
  const own = new Set(tablesCreatedBy(script));
  return migrations.some((migration) => tablesCreatedBy(migration).some((table) => own.has(table)));
}

/** Those that create a table which another of them creates too. */
function repeatingTables(members: readonly PlacedFile[]): Set<PlacedFile> {
  if (members.length < 2) return new Set();
  const creations = members.flatMap((member) => tablesCreatedBy(member).map((table) => ({ table, member })));
  const repeated = [...groupBy(creations, ({ table }) => table).values()].filter(({ length }) => length > 1);
  return new Set(repeated.flat().map(({ member }) => member));
}

/** Files that each create the same table and subscribe, or each create it and publish, are separate databases. */
export function separateDatabasesAmong(members: readonly PlacedFile[]): Set<PlacedFile> {
  return new Set([
    ...repeatingTables(members.filter(({ traits }) => traits.createsSubscription)),
    ...repeatingTables(members.filter(({ traits }) => traits.createsPublication && !traits.createsSubscription)),
  ]);
}

/** Names do not order these scripts, but a table has to exist before anything else uses it. */
export function tablesFirst(scripts: readonly PlacedFile[]): PlacedFile[] {
  const rank = ({ traits }: PlacedFile): number =>
    traits.createsTable ? 0 : traits.createsPublication || traits.createsSubscription ? 1 : 2;
  return scripts.toSorted((first, second) => rank(first) - rank(second));
}

/** Whether a script publishes tables that others must have made. */
export function onlyPublishes(script: PlacedFile): boolean {
  const { createsPublication, createsSubscription, createsTable } = script.traits;
  return createsPublication && !createsSubscription && !createsTable && isSetUp(script);
}

/** Whether it does so without their names, so that no table of a neighbour is ever looked up. */
export function onlyPublishesInBulk(script: PlacedFile): boolean {
  return onlyPublishes(script) && script.folder.files.ask(script.file.path, publishesInBulk) === true;
}

/** The scripts that create or change tables and nothing of replication, less those that rival each other. */
export function schemaScriptsAmong(scripts: readonly PlacedFile[]): PlacedFile[] {
  const plain = scripts.filter(
    (script) => isSetUp(script) && !script.traits.createsPublication && !script.traits.createsSubscription,
  );
  const rivals = repeatingTables(plain);
  const own = plain.filter(
    (script) =>
      !rivals.has(script) && (script.traits.createsTable || script.folder.files.ask(script.file.path, changesTables)),
  );
  return own.some(({ traits }) => traits.createsTable) ? tablesFirst(own) : [];
}
