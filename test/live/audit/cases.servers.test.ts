import { auditCases } from './cases';

// One of each kind of object that a pull writes. cases.slow.test.ts takes them all.
const CHOSEN = [
  'advice/abs-on-a-table-with-children',
  'advice/column-with-default-under-full',
  'field/list-and-default-partition-missing',
  'identity-full/expression-second',
  'identity/generated-key-from-18',
  'on-apply/truncate-meets-foreign-key',
  'split/complement-loses-nulls',
  'topology/new-partition-via-root',
];

auditCases((name) => CHOSEN.includes(name));
