import { subscribe } from './scenario';

const rails = (name: string, body: string, top = '') =>
  `class ${name} < ActiveRecord::Migration[7.1]\n  ${top}\n  def change\n    ${body}\n  end\nend\n`;
const knex = (body: string, top = '') => `${top}\nexports.up = async (knex) => {\n  ${body}\n};\n`;

const RAILS_ORDERS = rails('CreateOrders', 'create_table(:orders) { |t| t.integer :qty }');
const KNEX_ORDERS = knex(`await knex.schema.createTable('orders', (t) => { t.increments(); t.integer('qty'); });`);
const PUBLISH = 'CREATE PUBLICATION feed FOR ALL TABLES';

/** Two folders of one framework. The publisher's newest migration fills and requires a column, and makes a table. */
export const HISTORIES_IN_CODE = {
  Rails: {
    orders: 'CREATE TABLE orders (id bigserial PRIMARY KEY, qty int);',
    folder: 'replica/db/migrate',
    outsideTransaction: 'disable_ddl_transaction!',
    files: {
      'publisher/db/migrate/20240101000000_create_orders.rb': RAILS_ORDERS,
      'publisher/db/migrate/20240102000000_publish.rb': rails('Publish', `execute "${PUBLISH}"`),
      'publisher/db/migrate/20240201000000_add_region.rb': rails(
        'AddRegion',
        `add_column :orders, :region, :string
    execute "UPDATE orders SET region = 'eu'"
    change_column_null :orders, :region, false
    create_table(:refunds) { |t| t.references :order, foreign_key: true; t.string :why, default: 'late?' }`,
      ),
      'replica/db/migrate/20240101000000_create_orders.rb': RAILS_ORDERS,
      'replica/db/migrate/20240102000000_subscribe.rb': rails(
        'Subscribe',
        `execute "${subscribe()}"`,
        'disable_ddl_transaction!',
      ),
    },
  },
  Knex: {
    orders: 'CREATE TABLE orders (id serial PRIMARY KEY, qty int);',
    folder: 'replica/migrations',
    outsideTransaction: 'transaction: false',
    files: {
      'publisher/migrations/20240101000000_create_orders.js': KNEX_ORDERS,
      'publisher/migrations/20240102000000_publish.js': knex(`await knex.raw('${PUBLISH}');`),
      'publisher/migrations/20240201000000_add_region.js': knex(
        `await knex.schema.alterTable('orders', (t) => t.string('region'));
  await knex.raw("UPDATE orders SET region = 'eu'");
  await knex.schema.alterTable('orders', (t) => t.dropNullable('region'));
  await knex.schema.createTable('refunds', (t) => {
    t.increments();
    t.integer('order_id').references('orders.id');
    t.string('why').defaultTo('late');
  });`,
      ),
      'replica/migrations/20240101000000_create_orders.js': KNEX_ORDERS,
      'replica/migrations/20240102000000_subscribe.js': knex(
        `await knex.raw("${subscribe()}");`,
        'exports.config = { transaction: false };',
      ),
    },
  },
};
