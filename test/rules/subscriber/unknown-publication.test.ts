import { unknownPublication } from '../../../server/src/rules/subscriber/unknown-publication';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_PUBLISHER, ON_SUBSCRIBER } from '../snippets';

const { reports, accepts, fixes } = ruleTester(
  unknownPublication,
  `CREATE PUBLICATION orders; CREATE PUBLICATION stock_levels;\n${ON_SUBSCRIBER}`,
);
const to = (names: string, name = 's') =>
  `CREATE SUBSCRIPTION ${name} CONNECTION 'host=publisher' PUBLICATION ${names};`;

reports(
  'a near miss',
  `CREATE SUBSCRIPTION s CONNECTION 'host=publisher'
  PUBLICATION oders;
--            ^^^^^ Did you mean orders?`,
  ALL_VERSIONS,
);
reports(
  'a name in another case',
  `CREATE SUBSCRIPTION s CONNECTION 'host=publisher'
  PUBLICATION "ORDERS";
--            ^^^^^^^^ Did you mean orders?`,
);
for (const [versions, outcome] of [
  [[14, 17], 'will stall'],
  [[18], 'will silently get nothing'],
] as const) {
  reports(
    `a drop, which ${outcome}`,
    `${to('orders, stock_levels')}\n${ON_PUBLISHER}
DROP PUBLICATION orders;
--               ^^^^^^ ${outcome}`,
    { versions: [...versions] },
  );
}
reports(
  'a rename',
  `${to('orders')}\n${ON_PUBLISHER}
ALTER PUBLICATION orders RENAME TO sales;
--                ^^^^^^ It is now sales`,
);

accepts('a name that may exist elsewhere', to('invoices'));
accepts('a near miss of one that is read', to('orders') + to('orders2', 's2'));
accepts(
  'a near miss after dynamic SQL',
  `${to('orders2')}\n${ON_PUBLISHER}\nDO $$ BEGIN EXECUTE (SELECT ddl FROM setup); END $$;`,
);
accepts('another publisher', "CREATE SUBSCRIPTION s CONNECTION 'host=elsewhere' PUBLICATION oders;");
accepts(
  'one that left the subscription first',
  `${to('orders, stock_levels')} ALTER SUBSCRIPTION s DROP PUBLICATION orders;
${ON_PUBLISHER}\nDROP PUBLICATION orders;`,
);

fixes('the name', to('stock_levels, oders'), to('stock_levels, orders'), {
  migration: ['subscriber: ALTER SUBSCRIPTION s SET PUBLICATION stock_levels, orders;'],
});
