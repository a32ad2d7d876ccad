import { invalidOption } from '../../../server/src/rules/statements/invalid-option';
import { ruleTester } from '../../support/rule-tester';
import { refuses } from './refusals';

const PUBLISH = 'CREATE PUBLICATION p WITH';
const SUBSCRIBE = "CREATE SUBSCRIPTION s CONNECTION 'host=db' PUBLICATION q WITH";

refuses(invalidOption, '', [
  [`${PUBLISH} («[["Publish"]]|PUBLISH» = insert)`, 'unrecognized publication parameter: "Publish"'],
  [`${PUBLISH} (publish = insert«, [[publish = insert]]|»)`, 'conflicting or redundant options'],
  [
    `${PUBLISH} (publish = «[['upsert']]|' INSERT,insert '»)`,
    'unrecognized value for publication option "publish": "upsert"',
  ],
  [`${PUBLISH} (publish = «[['insert,']]|''»)`, 'invalid list syntax'],
  [`${PUBLISH} (publish = «[['insert update']]|'insert, update'»)`, 'invalid list syntax'],
  [`${PUBLISH} («[[publish]]|publish_via_partition_root»)`, 'publish requires a parameter'],
  [`${PUBLISH} (publish_via_partition_root = «[[yes]]|'ON'»)`, 'requires a Boolean value'],
  [`${PUBLISH} (publish_via_partition_root = «[['1']]|1»)`, 'requires a Boolean value'],
  [`${PUBLISH} (publish_generated_columns = «[[true]]|'Stored'»)`, 'invalid value for publication parameter'],
  [
    `«ALTER SUBSCRIPTION s SET|${SUBSCRIBE}» ([[copy_data]] = false)`,
    'unrecognized subscription parameter: "copy_data"',
  ],
  [
    'ALTER SUBSCRIPTION s «REFRESH PUBLICATION|SET PUBLICATION q» WITH ([[refresh]])',
    'unrecognized subscription parameter',
  ],
  [`${SUBSCRIBE} (streaming = «[[always]]|Parallel»)`, 'streaming requires a Boolean value or "parallel"'],
  [`${SUBSCRIBE} (origin = «[[local]]|'ANY'»)`, 'unrecognized origin value: "local"'],
  [`${SUBSCRIBE} («[[origin]]|binary»)`, 'origin requires a parameter'],
  [`${SUBSCRIBE} (synchronous_commit = «[[remote]]|yes»)`, 'invalid value for parameter "synchronous_commit"'],
  [`${SUBSCRIBE} (slot_name = «[['Feed']]|Feed»)`, 'contains invalid character'],
  [`${SUBSCRIBE} (slot_name = «[['']]|'1'»)`, 'is too short'],
  [`${SUBSCRIBE} (slot_name = [['${'a'.repeat(63)}«a|»']])`, 'is too long'],
  ["ALTER SUBSCRIPTION s SKIP (lsn = «[['0/0']]|NONE»)", 'invalid WAL location (LSN): 0/0'],
  [
    `${SUBSCRIBE} (connect = false, [[copy_data = «true|false»]])`,
    'connect = false and copy_data = true are mutually exclusive',
  ],
  [`${SUBSCRIBE} (slot_name = «NONE|feed», [[enabled]])`, 'slot_name = NONE and enabled = true are mutually exclusive'],
  [`${SUBSCRIBE} ([[slot_name = NONE]], «enabled|connect» = false)`, 'must also set create_slot = false'],
]);

const { fixes } = ruleTester(invalidOption);

fixes(
  'quotes a list of actions',
  `${PUBLISH} (publish = insert, update, delete);`,
  `${PUBLISH} (publish = 'insert, update, delete');`,
  { safety: 'safe' },
);
fixes('spells a Boolean', `${SUBSCRIBE} (binary = yes);`, `${SUBSCRIBE} (binary = true);`, { safety: 'safe' });
fixes('guesses a name', `${SUBSCRIBE} (copydata = false);`, `${SUBSCRIBE} (copy_data = false);`, { safety: 'unsafe' });
fixes('drops an equal repeat', `${SUBSCRIBE} (binary, binary);`, `${SUBSCRIBE} (binary);`, { safety: 'safe' });
fixes('drops a differing repeat', `${SUBSCRIBE} (binary, binary = false);`, `${SUBSCRIBE} (binary);`, {
  safety: 'unsafe',
});
fixes(
  'completes slot_name = NONE',
  `${SUBSCRIBE} (slot_name = NONE);`,
  `${SUBSCRIBE} (slot_name = NONE, enabled = false, create_slot = false);`,
);
