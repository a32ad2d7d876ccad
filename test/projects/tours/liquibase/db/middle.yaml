databaseChangeLog:
  - changeSet:
      id: middle
      author: a
      changes:
        - addPrimaryKey: { tableName: EVENT_LOG, columnNames: "N" }
        - modifyDataType: { tableName: EVENT_LOG, columnName: size, newDataType: "decimal(5,1)" }
        - sql: >
            CREATE UNIQUE INDEX by_size
            ON event_log (size)
