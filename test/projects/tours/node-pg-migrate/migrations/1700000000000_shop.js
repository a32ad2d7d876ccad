exports.shorthands = { stamp: { type: 'timestamptz', notNull: true } };

exports.up = (pgm) => {
  pgm.createSchema('shop');
  pgm.createType('size', ['s', 'm']);
  pgm.createTable({ schema: 'shop', name: 'items' }, { id: 'id', at: { type: 'stamp', default: pgm.func('now()') }, size: 'size', sku: { type: 'string', unique: true } });
  pgm.createTable('stock', { item: { type: 'int', references: { schema: 'shop', name: 'items' } }, depot: 'int', count: 'double' }, { constraints: { primaryKey: ['item', 'depot'], unique: [['depot', 'count']] } });
  pgm.createTable('moves', { item: 'int' });
  pgm.addColumns('moves', { n: { type: 'bigserial', primaryKey: true } });
  pgm.alterColumn('moves', 'item', { type: 'bigint', notNull: true });
  pgm.addConstraint('moves', 'moves_item', 'UNIQUE (item)');
  pgm.createIndex('moves', ['item', 'n'], { unique: true });
  pgm.dropConstraint('stock', 'stock_pkey');
  pgm.sql('ALTER TABLE {table} REPLICA IDENTITY FULL', { table: 'stock' });
};
