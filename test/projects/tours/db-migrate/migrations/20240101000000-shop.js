exports.up = function (db, callback) {
  db.createTable('items', { columns: { id: { type: 'int', primaryKey: true, autoIncrement: true }, sku: { type: 'string', length: 20, unique: true }, at: 'datetime' }, ifNotExists: true }, function (error) {
    if (error) return callback(error);
    db.createTable('stock', { item: { type: 'int', primaryKey: true }, depot: { type: 'smallint', primaryKey: true }, count: 'real' })
      .then(() => db.addColumn('stock', 'note', { type: 'text', notNull: true, defaultValue: '' }))
      .then(() => db.renameColumn('stock', 'note', 'remark'))
      .then(() => db.removeColumn('stock', 'depot'))
      .then(() => db.addIndex('stock', 'stock_item', 'item', true))
      .then(() => callback(), callback);
  });
};
