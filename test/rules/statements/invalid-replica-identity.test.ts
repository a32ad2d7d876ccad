import { invalidReplicaIdentity } from '../../../server/src/rules/statements/invalid-replica-identity';
import { ruleTester } from '../../support/rule-tester';
import { refuses } from './refusals';

const TABLE = 'CREATE TABLE t (a int NOT NULL, b int CHECK (b IS NOT NULL));';
const USING = 'REPLICA IDENTITY USING INDEX';
const CHOOSE = `ALTER TABLE t ${USING} [[i]]`;
const INDEX = 'CREATE UNIQUE INDEX i ON t';

refuses(invalidReplicaIdentity, TABLE, [
  [`CREATE «|UNIQUE »INDEX i ON t (a); ${CHOOSE}`, 'cannot use non-unique index "i"'],
  [`ALTER TABLE t ADD CONSTRAINT i UNIQUE (a)« DEFERRABLE|»; ${CHOOSE}`, 'cannot use non-immediate index'],
  [`${INDEX} ((«-|»a)); ${CHOOSE}`, 'cannot use expression index'],
  [`${INDEX} (a)« WHERE a > 0|»; ${CHOOSE}`, 'cannot use partial index'],
  [`${INDEX} «(a, b)|(a) INCLUDE (b)»; ${CHOOSE}`, 'because column "b" is nullable'],
  [`${INDEX} (b); ${CHOOSE}«|, ALTER b SET NOT NULL»`, 'because column "b" is nullable'],
  [`ALTER TABLE «t|made_elsewhere» ${USING} [[i]]`, 'index "i" for table "t" does not exist'],
  [`ALTER TABLE t ADD UNIQUE (a); ALTER TABLE t RENAME TO u; ALTER TABLE u ${USING} [[«u|t»_a_key]]`, 'does not exist'],
  [`CREATE TABLE u (LIKE t); CREATE UNIQUE INDEX i ON «u|t» (a); ${CHOOSE}`, '"i" is not an index for table "t"'],
  [
    `${INDEX} (a); ALTER TABLE t ${USING} i; «|DROP INDEX i; »ALTER TABLE t [[ALTER a DROP NOT NULL]]`,
    'column "a" is in index used as replica identity',
  ],
]);

const { fixes } = ruleTester(invalidReplicaIdentity, TABLE);

fixes(
  'makes the column NOT NULL',
  `${INDEX} (b); ALTER TABLE t ${USING} i;`,
  `${INDEX} (b); ALTER TABLE t ALTER COLUMN b SET NOT NULL, ${USING} i;`,
  { safety: 'unsafe' },
);
fixes(
  'guesses the index',
  `ALTER TABLE t ADD UNIQUE (a); ALTER TABLE t ${USING} t_a_kye;`,
  `ALTER TABLE t ADD UNIQUE (a); ALTER TABLE t ${USING} t_a_key;`,
);
