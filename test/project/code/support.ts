import { join } from 'node:path';
import { sqlName } from '../../../server/src/catalog/model/catalog';
import { prepareFor } from '../../../server/src/project/frontends/code/script';
import type { Review } from '../../../server/src/review/workspace';

await Promise.all(['.ts', '.py', '.rb', '.exs', '.sh'].map((extension) => prepareFor(`migration${extension}`)));

/** The tables, columns, keys and identities that a review knows of, as sorted lines. */
export function factsOf({ topologies }: Review): string[] {
  const tables = topologies.flatMap(({ deployment }) =>
    [...deployment.catalogs.values()].flatMap((catalog) => catalog.tables()),
  );
  return tables
    .flatMap((table) => {
      const name = sqlName(table).replace(/^public\./, '');
      return [
        `${name} has identity ${table.identity.form.charAt(0)}${table.indexesKnown ? '' : ', and unknown keys'}`,
        ...table.columns.map(
          ({ name: column, type, notNull }) =>
            `${name}.${column} is ${type?.name ?? '?'}${type?.isArray ? '[]' : ''}${notNull ? ' not null' : ''}`,
        ),
        ...table.indexes
          .filter(({ unique }) => unique)
          .map(
            (index) =>
              `${name} has ${index.constraint === 'primary' ? 'key' : 'unique'} ${index.name} on ${index.keys.map(({ column }) => column?.name)}`,
          ),
      ];
    })
    .sort();
}

export const inProject = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [join('/shop', name), text]));

// Each gives one migration by its number, with a body and what stands above it.
export const knex = (number: number, body: string, top = '') => ({
  [`migrations/00${number}_step.js`]: `${top}\nexports.up = async (knex) => {\n  ${body}\n};\n`,
});
export const rails = (number: number, body: string) => ({
  [`db/migrate/${number}_step.rb`]: `class Step < ActiveRecord::Migration[7.1]\n  def change\n    ${body}\n  end\nend\n`,
});
export const ecto = (number: number, body: string, top = '') => ({
  [`priv/repo/migrations/${number}_step.exs`]: `defmodule Shop.Step do\n  use Ecto.Migration\n  ${top}\n  def change do\n    ${body}\n  end\nend\n`,
});
export const alembic = (number: number, body: string, top = '') => ({
  [`versions/r${number}.py`]: `import sqlalchemy as sa\nfrom alembic import op\n${top}\nrevision = "r${number}"\ndown_revision = ${number > 1 ? `"r${number - 1}"` : 'None'}\n\ndef upgrade():\n    ${body}\n`,
});
export const django = (number: number, operation: string, top = '') => ({
  [`shop/migrations/000${number}_step.py`]: `from django.db import migrations\n${top}\n\nclass Migration(migrations.Migration):\n    operations = [\n        ${operation},\n    ]\n`,
});
export const shell = (number: number, body: string) => ({ [`initdb/${number}.sh`]: `#!/bin/bash\n${body}\n` });
