const { sql } = require('kysely');

const keyed = (builder) => builder.addColumn('id', 'serial', (column) => column.primaryKey());

exports.up = async (db) => {
  await db.schema.createType('mood').asEnum(['good', 'bad']).execute();
  await db.schema.createTable('people').$call(keyed).addColumn('mood', sql`mood`).addColumn('email', 'varchar(80)', (column) => column.notNull().unique()).execute();
  await db.schema
    .createTable('visits')
    .addColumn('person', 'integer', (column) => column.references('people.id').onDelete('cascade'))
    .addColumn('day', 'date')
    .addPrimaryKeyConstraint('visits_key', ['person', 'day'])
    .execute();
  db.schema.createTable('never_executed').addColumn('a', 'text');
  await db.schema.alterTable('visits').dropConstraint('visits_key').execute();
  await db.schema.alterTable('people').alterColumn('email', (column) => column.setDataType('text')).execute();
  await db.schema.createIndex('visits_once').on('visits').columns(['person', 'day']).unique().execute();
  await sql`ALTER TABLE ${sql.table('visits')} REPLICA IDENTITY USING INDEX ${sql.ref('visits_once')}`.execute(db);
};
