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

const subscribedTo = (
  tables: string,
  words: string,
) => `ALTER PUBLICATION p DROP TABLE t, u; ${tables} ALTER PUBLICATION p ADD TABLE v;
${ON_SUBSCRIBER}
${tables}
${SUBSCRIBE}
--                  ^ ${words}`;
for (const [name, tables, words] of [
  [
    'a second sequence, named in a default',
    `CREATE TABLE v (id serial PRIMARY KEY, no text DEFAULT 'INV-' || nextval('app.invoice_no'));`,
    'v_id_seq (v.id) and app.invoice_no (v.no) stay',
  ],
  [
    'the sequence of a root, not its partitions',
    `CREATE TABLE v (id serial PRIMARY KEY) PARTITION BY HASH (id);
CREATE TABLE v0 PARTITION OF v FOR VALUES WITH (MODULUS 2, REMAINDER 0); CREATE TABLE v1 PARTITION OF v FOR VALUES WITH (MODULUS 2, REMAINDER 1);`,
    'subscriber, v_id_seq (v.id) stays',
  ],
  [
    'the name that a sequence got before a rename',
    'CREATE TABLE w (n serial PRIMARY KEY); ALTER TABLE w RENAME n TO id; ALTER TABLE w RENAME TO v;',
    'w_n_seq (v.id)',
  ],
  [
    'the name that an identity gives',
    'CREATE TABLE v (id int PRIMARY KEY); ALTER TABLE v ALTER id ADD GENERATED ALWAYS AS IDENTITY (SEQUENCE NAME public.numbers);',
    'numbers (v.id)',
  ],
] as const)
  reports(name, subscribedTo(tables, words));
