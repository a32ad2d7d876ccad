<?xml version="1.0" encoding="UTF-8"?>
<databaseChangeLog xmlns="http://www.liquibase.org/xml/ns/dbchangelog"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://www.liquibase.org/xml/ns/dbchangelog http://www.liquibase.org/xml/ns/dbchangelog/dbchangelog-latest.xsd">
  <property name="key.type" value="varchar(36)" dbms="mysql"/>
  <property name="key.type" value="uuid" dbms="postgresql"/>
  <property name="log" value="EVENT_LOG"/>
  <changeSet id="1" author="a">
    <createTable tableName="Realm">
      <column name="ID" type="${key.type}"><constraints primaryKey="true" primaryKeyName="PK_REALM"/></column>
      <column name="displayName" type="NVARCHAR(80)"><constraints unique="true" nullable="false"/></column>
      <column name="note" type="CLOB"/>
      <column name="seen" type="datetime"/>
    </createTable>
    <createTable tableName="${log}">
      <column name="n" type="bigint" autoIncrement="true"/>
      <column name="size" type="int" defaultValueNumeric="0"/>
    </createTable>
  </changeSet>
  <include file="middle.yaml" relativeToChangelogFile="true"/>
  <changeSet id="2" author="a" dbms="oracle"><dropTable tableName="Realm"/></changeSet>
  <changeSet id="3" author="a">
    <preConditions onFail="MARK_RAN"><not><tableExists tableName="${log}"/></not></preConditions>
    <dropPrimaryKey tableName="Realm"/>
  </changeSet>
  <changeSet id="4" author="a">
    <dropPrimaryKey tableName="${log}"/>
    <sql><![CDATA[ALTER TABLE ${log} ADD CHECK (size < 10);]]> ALTER TABLE ${log} REPLICA IDENTITY FULL</sql>
  </changeSet>
</databaseChangeLog>
