-- One apply worker cannot keep up with orders, so spread them over four.

CREATE PUBLICATION orders_0 FOR TABLE orders
  WHERE (abs(hashint8(id)) % 4 = 0)
  WITH (publish = 'insert, update, delete');

CREATE PUBLICATION orders_1 FOR TABLE orders
  WHERE (abs(hashint8(id)) % 4 = 1)
  WITH (publish = 'insert, update, delete');

CREATE PUBLICATION orders_2 FOR TABLE orders
  WHERE (abs(hashint8(id)) % 4 = 2)
  WITH (publish = 'insert, update, delete');

CREATE PUBLICATION orders_3 FOR TABLE orders
  WHERE (abs(hashint8(id)) % 4 = 3)
  WITH (publish = 'insert, update, delete');
