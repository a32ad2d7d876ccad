module.exports = {
  up: (queryInterface, Sequelize) =>
    queryInterface.sequelize.transaction(async (transaction) => {
      const { DataTypes } = Sequelize;
      await queryInterface.createTable(
        'Users',
        {
          id: { type: DataTypes.UUID, primaryKey: true, defaultValue: DataTypes.UUIDV4 },
          email: { type: DataTypes.STRING, unique: true, allowNull: false },
          role: DataTypes.ENUM('admin', 'guest'),
          tags: DataTypes.ARRAY(DataTypes.TEXT),
          balance: DataTypes.DECIMAL(10, 2),
          createdAt: { type: Sequelize.DATE, field: 'created_at', defaultValue: Sequelize.fn('now') },
        },
        { transaction },
      );
      await queryInterface.createTable('Visits', { userId: { type: DataTypes.UUID, references: { model: 'Users', key: 'id' } }, day: DataTypes.DATEONLY }, { transaction });
      await queryInterface.createTable('Notes', { body: DataTypes.TEXT }, { transaction });
      await queryInterface.addColumn('Notes', 'id', { type: DataTypes.INTEGER, primaryKey: true }, { transaction });
      await queryInterface.changeColumn('Notes', 'body', { type: DataTypes.STRING(80), allowNull: false, unique: true }, { transaction });
      await queryInterface.addConstraint('Visits', { fields: ['userId', 'day'], type: 'primary key', transaction });
      await queryInterface.addConstraint('Notes', { fields: ['id'], type: 'unique', transaction });
      await queryInterface.addIndex('Visits', { fields: ['day', 'userId'], unique: true, transaction });
      await queryInterface.removeConstraint('Notes', 'Notes_id_uk', { transaction });
      await queryInterface.renameTable('Notes', 'Memos', { transaction });
    }),
  down: async () => {},
};
