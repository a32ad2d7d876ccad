import { sequenceNotReplicated } from '../../../server/src/rules/subscriber/sequence-not-replicated';
import { ruleTester } from '../../support/rule-tester';
import { ON_SUBSCRIBER, SUBSCRIBE } from '../snippets';

const { reports, accepts } = ruleTester(
  sequenceNotReplicated,
  `CREATE TABLE t (id serial PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY GENERATED ALWAYS AS IDENTITY);
CREATE PUBLICATION p FOR TABLE t, u;`,
);

reports(
  'once for a subscription',
  `${ON_SUBSCRIBER}
CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;
--                  ^ t_id_seq (t.id) and u_id_seq (u.id)`,
);

accepts('no subscription', '');
accepts(
  'a subscriber without the sequences',
  `${ON_SUBSCRIBER}\nCREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY); ${SUBSCRIBE}`,
);
