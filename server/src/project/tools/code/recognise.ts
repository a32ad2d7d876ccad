// Which files are migrations in code, at a glance.
import { basename } from 'node:path';
import { changelogError, changelogNodes, isChangelog, ownChangesStart } from '../changelog-tree';
import type { SourceFile } from '../../../base/source';
import { languageOf } from './imports';

const IN_MIGRATION_FOLDER = /[\\/](?:[^\\/]*migrat[^\\/]*|versions|revisions)(?:[\\/][^\\/]+){1,3}$/i;
const IN_INIT_FOLDER = /[\\/][^\\/]*init[^\\/]*[\\/][^\\/]+$/i;
const NOT_A_MIGRATION = /\.(?:d|test|spec|min)\.\w+$|_(?:test|spec)\.\w+$|^test_|^__init__\./;
const NUMBERED = /^\d{3,}[_-]/;
const RUNS_MIGRATIONS = /^(?:index|template|util|helper|migrat|(?:run|runner|cli|main)\.)/i;
const EXPORTS_UP = /\bup\b['"]?\s*[(:=,}]/;

/** Whether a file is worth reading to see if it is a migration in code. */
export function mayBeCodeMigration(path: string): boolean {
  const language = languageOf(path);
  if (!language || NOT_A_MIGRATION.test(basename(path))) return false;
  return language === 'shell'
    ? IN_INIT_FOLDER.test(path)
    : IN_MIGRATION_FOLDER.test(path) || NUMBERED.test(basename(path));
}

/** The place of a file counts as well as its text, so that it stays a migration while its first lines are typed. */
export function isCodeMigration(file: SourceFile): boolean {
  const { path, text } = file;
  const name = basename(path);
  if (isChangelog(path, text))
    return (
      ownChangesStart(changelogNodes(file)) < Infinity ||
      (changelogError(file) !== undefined && text.includes('changeSet'))
    );
  if (NOT_A_MIGRATION.test(name)) return false;
  switch (languageOf(path)) {
    case 'ruby':
      return /^\d+_/.test(name) && (/Migration\b/.test(text) || /[\\/]db[\\/]migrate[\\/]/.test(path));
    case 'elixir':
      return /^\d+_.*\.exs$/.test(name) && /Migration/.test(text);
    case 'python':
      return isAlembic(text) || isDjango(text);
    case 'typescript':
      return (
        EXPORTS_UP.test(text) &&
        (/^\d|\d{13}/.test(name) ||
          (/\bMigrationInterface\b/.test(text) && /\d{13}/.test(text)) ||
          (mayBeCodeMigration(path) && /\bdown\b/.test(text) && !RUNS_MIGRATIONS.test(name)))
      );
    case 'shell':
      return IN_INIT_FOLDER.test(path) && /\b(?:psql|docker_process_sql|createdb)\b/i.test(text);
    default:
      return false;
  }
}

export const isAlembic = (text: string): boolean => /^down_revision\b/m.test(text) && /^revision\b/m.test(text);
export const isDjango = (text: string): boolean =>
  /^class Migration\b/m.test(text) && /\bdjango\b|\boperations\b/.test(text) && !/\bsouth\b\.\w/.test(text);
