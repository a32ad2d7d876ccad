-- case: moving to another publication of the same table needs no refresh
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO gates VALUES (1)
-- same: SELECT * FROM gates
-- replint-node publisher
CREATE TABLE gates (id int PRIMARY KEY);
CREATE PUBLICATION first FOR TABLE gates;
CREATE PUBLICATION second FOR ALL TABLES;
-- replint-node subscriber
CREATE TABLE gates (id int PRIMARY KEY);
CREATE SUBSCRIPTION airport CONNECTION 'host=publisher' PUBLICATION first WITH (copy_data = false);
ALTER SUBSCRIPTION airport SET PUBLICATION second WITH (refresh = false);
