import type { DifferenceKind } from '../../rules/verify/rows-differ';
import type { CarriedTable } from './carried';
import type { RowIdentity } from './comparison';
import type { DifferingRow } from './recheck';

const MOST_SHOWN = 5;
const MOST_REMEMBERED = 10_000;

// Making one takes as long as hashing 100,000 rows, so that waits for the first difference.
let natural: Intl.Collator | undefined;

/** One table's differences. It keeps only a bounded number of them, however many there are. */
export class Tally {
  readonly counts: Record<DifferenceKind, number> = { missing: 0, extra: 0, changed: 0 };
  /** The rows that differ in a way that the streams do not prevent. */
  readonly excused: Record<DifferenceKind, number> = { missing: 0, extra: 0, changed: 0 };
  readonly first: Record<DifferenceKind, DifferingRow[]> = { missing: [], extra: [], changed: [] };
  /** The places of the columns in which changed rows differ. */
  readonly columns = new Set<number>();
  /** Every row that differs; undefined once there are too many. */
  all: RowIdentity[] | undefined = [];
  // Where two versions of a locale sort differently, a row can be a suspect in two ranges.
  readonly #counted = new Set<string>();

  constructor(private readonly table: CarriedTable) {}

  get total(): number {
    return this.counts.missing + this.counts.extra + this.counts.changed;
  }

  add(row: DifferingRow): void {
    if (this.#counted.has(row.id)) return;
    if (this.#counted.size < MOST_REMEMBERED) this.#counted.add(row.id);
    const kind = row.surplus === 0 ? 'changed' : row.surplus < 0 ? 'missing' : 'extra';
    const isExcused = this.table.excused[kind] !== undefined;
    (isExcused ? this.excused : this.counts)[kind] += Math.abs(row.surplus) || 1;
    if (isExcused) return;

    if (kind === 'changed') for (const place of row.columns) this.columns.add(place);
    if (this.all && this.all.push(row) > MOST_REMEMBERED) this.all = undefined;
    const first = this.first[kind];
    const order = (natural ??= new Intl.Collator('en', { numeric: true }));
    const later = first.findLastIndex((other) => order.compare(other.key.join(' '), row.key.join(' ')) <= 0) + 1;
    first.splice(later, 0, row);
    first.splice(MOST_SHOWN);
  }
}
