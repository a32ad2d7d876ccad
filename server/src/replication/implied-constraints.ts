import type { Catalog } from '../catalog/model/catalog';
import type { Check, Index } from '../catalog/model/objects';
import { conjunctsOf } from './filters/formula';
import { formulaOf } from './filters/row-filter';
import { FALSE } from './filters/value-set';
import { findRow, isWitness } from './filters/witness';

/** Whether every row that keeps to some CHECKs keeps to another; undefined where that is not decided. */
export function checksImply(given: readonly Check[], wanted: Check, catalog: Catalog): boolean | undefined {
  const validated = given.flatMap((check) => conjunctsOf(formulaOf(check, catalog)));
  const outcome = findRow([{ formula: formulaOf(wanted, catalog), values: FALSE }], { validated, unvalidated: [] });
  if (!isWitness(outcome)) return outcome && true;
  // A row that rests on a guess at a function's result may not exist.
  return outcome.values.every(({ formula }) => formula.column) ? false : undefined;
}

/** Whether rows that one index tells apart are unique in another too, which has the same columns or more. */
export function indexImplies(given: Index, wanted: Index): boolean {
  const names = wanted.keys.flatMap(({ column }) => column?.name ?? []);
  return (
    given.unique &&
    wanted.unique &&
    !given.predicate &&
    !given.deferrable &&
    !/\bnulls\s+not\b/i.test(wanted.created.execution.statement.text) &&
    given.keys.every(({ column }) => column && names.includes(column.name))
  );
}
