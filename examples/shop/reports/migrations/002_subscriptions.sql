CREATE SUBSCRIPTION reporting
  CONNECTION 'host=db.shop.internal dbname=shop user=replicator'
  PUBLICATION reporting;

CREATE SUBSCRIPTION orders_0
  CONNECTION 'host=db.shop.internal dbname=shop user=replicator'
  PUBLICATION orders_0;

CREATE SUBSCRIPTION orders_1
  CONNECTION 'host=db.shop.internal dbname=shop user=replicator'
  PUBLICATION orders_1;

CREATE SUBSCRIPTION orders_2
  CONNECTION 'host=db.shop.internal dbname=shop user=replicator'
  PUBLICATION orders_2;

CREATE SUBSCRIPTION orders_3
  CONNECTION 'host=db.shop.internal dbname=shop user=replicator'
  PUBLICATION orders_3;
