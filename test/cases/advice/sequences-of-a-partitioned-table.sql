-- case: The sequences belong to the root, and one is only named in a default.
-- expect: none
-- outcome: ok
-- probe publisher: INSERT INTO invoice (site) VALUES (1)
-- same: SELECT * FROM invoice
-- replint-node publisher
CREATE SEQUENCE invoice_no;
CREATE TABLE invoice (id serial, site int, number bigint DEFAULT nextval('invoice_no'), PRIMARY KEY (id, site)) PARTITION BY HASH (site);
CREATE TABLE invoice_all PARTITION OF invoice FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE PUBLICATION p FOR TABLE invoice;
-- replint-node subscriber
CREATE SEQUENCE invoice_no;
CREATE TABLE invoice (id serial, site int, number bigint DEFAULT nextval('invoice_no'), PRIMARY KEY (id, site)) PARTITION BY HASH (site);
CREATE TABLE invoice_all PARTITION OF invoice FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE SUBSCRIPTION s CONNECTION 'host=publisher dbname=app' PUBLICATION p;
