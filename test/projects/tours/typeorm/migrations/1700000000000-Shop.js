const { Table, TableColumn, TableIndex, TableUnique } = require('typeorm');

module.exports = class Shop1700000000000 {
  async up(queryRunner) {
    const columns = [
      { name: 'shop', type: 'int', isPrimary: true },
      { name: 'day', type: 'date', isPrimary: true },
      { name: 'till', type: 'varchar', length: '8', isPrimary: true },
      { name: 'note', type: 'text', isNullable: true, isUnique: true },
    ];
    await queryRunner.createTable(new Table({ name: 'takings', columns }));
    await queryRunner.dropColumn('takings', 'till');
    await queryRunner.addColumn('takings', new TableColumn({ name: 'shift', type: 'smallint', isPrimary: true }));
    await queryRunner.createIndex('takings', new TableIndex({ columnNames: ['shift', 'day'], isUnique: true }));
    await queryRunner.renameTable('takings', 'sales');
    await queryRunner.createTable(
      new Table({
        name: 'log',
        columns: [
          { name: 'id', type: 'bigint', isGenerated: true, generationStrategy: 'increment' },
          { name: 'kind', type: 'enum', enum: ['in', 'out'], default: "'in'" },
        ],
      }),
    );
    await queryRunner.createUniqueConstraint('log', new TableUnique({ columnNames: ['kind', 'id'] }));
    await queryRunner.createPrimaryKey('log', ['id']);
    await queryRunner.renameColumn('log', 'id', 'n');
    if (await queryRunner.hasTable('sales')) await queryRunner.dropPrimaryKey('sales');
  }

  async down() {}
};
