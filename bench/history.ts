import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** One migration of 28 statements: four tables with their indexes, rows and grants, a function and a publication. */
export function migration(number: number): string {
  const tables = ['orders', 'items', 'notes', 'events'].map((name) => `${name}_${number}`);
  const [published] = tables;
  const perTable = tables.map(
    (table) => `CREATE TABLE ${table} (
  id bigint PRIMARY KEY,
  tenant int NOT NULL,
  label text,
  amount numeric(12,2) CHECK (amount >= 0),
  made timestamptz DEFAULT now()
);
CREATE INDEX ON ${table} (tenant, made);
CREATE UNIQUE INDEX ${table}_uq ON ${table} (tenant, id);
ALTER TABLE ${table} ADD COLUMN extra jsonb;
INSERT INTO ${table} (id, tenant, label) VALUES (1, 1, 'first'), (2, 1, 'second'), (3, 2, 'third');
GRANT SELECT, INSERT, UPDATE ON ${table} TO app_user;
`,
  );
  // One in a hundred has the hazard, so that there are findings to report.
  const bucket = number % 100 === 0 ? 'abs(hashint8(id)) % 4' : '(hashint8(id) & 3)';
  return `${perTable.join('\n')}
CREATE FUNCTION total_${number}(who int) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT sum(amount) FROM ${published} WHERE tenant = who);
END $$;
GRANT EXECUTE ON FUNCTION total_${number} TO app_user;
ALTER TABLE ${published} REPLICA IDENTITY USING INDEX ${published}_uq;
CREATE PUBLICATION feed_${number} FOR TABLE ${published} WHERE (${bucket} = 0) WITH (publish = 'insert, update, delete');
`;
}

/** The same tables, published less and more. The time depends on how many are. */
export const VARIANTS: Record<string, (number: number) => string> = {
  'a publication in one file of 50': (number) =>
    number % 50 === 0 ? migration(number) : migration(number).replace(/^ALTER TABLE \w+ REPLICA[^]*/m, ''),
  'every table published': (number) =>
    migration(number) + (number === 1 ? 'CREATE PUBLICATION everything FOR ALL TABLES;\n' : ''),
};

/** Gives the files' paths, in order. */
export function writeHistory(folder: string, files: number, textOf = migration): string[] {
  mkdirSync(folder, { recursive: true });
  return Array.from({ length: files }, (_, at) => {
    const path = join(folder, `${String(at + 1).padStart(5, '0')}_change.sql`);
    writeFileSync(path, textOf(at + 1));
    return path;
  });
}
