const stamped = (table) => table.timestamps(true, true);

exports.up = async (knex) => {
  await knex.schema.createSchema('shop');
  await knex.schema.withSchema('shop').createTable('Items', (table) => {
    table.uuid('id').primary().defaultTo(knex.raw('gen_random_uuid()'));
    table.string('SKU', 20).notNullable().unique();
    table.decimal('price');
    table.enu('state', ['new', 'old'], { useNative: true, enumName: 'item_state' });
    table.specificType('tags', 'text[]');
    stamped(table);
  });
  await knex.schema
    .createTable('pairs', (table) => {
      table.integer('a').primary();
      table.integer('b').primary();
    })
    .createTable('counted', (table) => {
      table.bigIncrements('n');
      table.text('code');
      table.primary(['code']);
    })
    .createTable('loose', (table) => {
      table.increments('n', { primaryKey: false });
      table.datetime('at', { useTz: false });
      table.float('weight');
      table.unique(['n', 'at']);
    });
  knex.schema.createTable('never_awaited', (table) => table.text('a'));
  if (!(await knex.schema.hasColumn('loose', 'code'))) {
    await knex.schema.alterTable('loose', (table) => {
      table.primary('code', { constraintName: 'loose_code' });
      table.string('code').references('counted.code').onDelete('CASCADE');
      table.double('weight').notNullable().alter();
      table.dropUnique(['n', 'at']);
    });
  }
  await Promise.all(['pairs'].map((name) => knex.schema.table(name, (table) => table.dropPrimary())));
  await knex.schema.renameTable('pairs', 'couples').then(() => knex.raw('ALTER TABLE ?? REPLICA IDENTITY FULL', ['couples']));
};

exports.down = () => {};
