import { reviewText } from '../server/src/review/workspace';
import { loadParser } from '../server/src/sql/parser';
import { migration } from './history';
import { median } from './measure';

const times = (count: number, part: (at: number) => string, separator = '\n') =>
  Array.from({ length: count }, (_, at) => part(at)).join(separator);
const bothSides = (schema: string, publication: string) =>
  `${schema}\n${publication}\n-- replint-node subscriber\n${schema}\nCREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;`;

let filters = 0;

const SHAPES: Record<string, (size: number) => string> = {
  "one table's partitions": (size) =>
    bothSides(
      `CREATE TABLE t (id int PRIMARY KEY) PARTITION BY LIST (id);\n${times(size, (at) => `CREATE TABLE t_${at} PARTITION OF t FOR VALUES IN (${at});`)}`,
      'CREATE PUBLICATION p FOR TABLE t;',
    ),
  "one publication's tables": (size) =>
    bothSides(
      times(size, (at) => `CREATE TABLE t_${at} (id int PRIMARY KEY);`),
      `CREATE PUBLICATION p;\n${times(size, (at) => `ALTER PUBLICATION p ADD TABLE t_${at};`)}`,
    ),
  "one FOR TABLE list's tables": (size) =>
    bothSides(
      times(size, (at) => `CREATE TABLE t_${at} (id int PRIMARY KEY);`),
      `CREATE PUBLICATION p FOR TABLE ${times(size, (at) => `t_${at}`, ', ')};`,
    ),
  // Each is another filter, since the analysis of one that was seen before is skipped.
  "one filter's terms": (size) =>
    bothSides(
      'CREATE TABLE t (id int PRIMARY KEY);',
      `CREATE PUBLICATION p FOR TABLE t WHERE (id = -${++filters} OR ${times(size, (at) => `id = ${2 * at}`, ' OR ')});`,
    ),
  "one file's length": (size) => times(size / 10, (at) => migration(at + 1)),
};

/** For each way to grow, how many times as long 20,000 take as 2,000. */
export async function measureGrowth(): Promise<Record<string, number>> {
  await loadParser();
  const time = (write: () => string, runs: number): number => {
    const texts = Array.from({ length: runs }, write);
    const start = performance.now();
    for (const sql of texts) {
      const [failure] = reviewText(sql).failures;
      if (failure) throw new Error(failure.message);
    }
    return (performance.now() - start) / runs;
  };
  // The small size runs ten times over, so that a quiet moment on the machine favours neither.
  const ratioOf = (shape: (size: number) => string): number =>
    time(() => shape(20_000), 1) / time(() => shape(2_000), 10);
  return Object.fromEntries(
    Object.entries(SHAPES).map(([name, shape]) => [name, median([shape, shape, shape].map(ratioOf))]),
  );
}
