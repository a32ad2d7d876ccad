import { MAX_NAME_BYTES, truncateName } from '../../postgres/names';
import type { IndexKeyDefinition } from '../../sql/command';
import type { Expr } from '../../sql/expression';

/** The name that the server makes up, such as `orders_id_key`, as in ChooseRelationName. */
export function chooseName(
  table: string,
  columns: readonly string[],
  label: string,
  isTaken: (name: string) => boolean,
): string {
  for (let attempt = 0; ; attempt++) {
    const name = fit(table, columns.join('_'), attempt === 0 ? label : `${label}${attempt}`);
    if (!isTaken(name)) return name;
  }
}

/** The longer of the two names gives way until the whole fits. */
function fit(table: string, columns: string, label: string): string {
  const whole = columns === '' ? `${table}_${label}` : `${table}_${columns}_${label}`;
  if (truncateName(whole, MAX_NAME_BYTES) === whole) return whole;
  const room = MAX_NAME_BYTES - label.length - (columns === '' ? 1 : 2);
  let [tableBytes, columnBytes] = [Buffer.byteLength(table), Buffer.byteLength(columns)];
  while (tableBytes + columnBytes > room) {
    if (tableBytes > columnBytes) tableBytes--;
    else columnBytes--;
  }
  return `${truncateName(table, tableBytes)}_${columns === '' ? '' : `${truncateName(columns, columnBytes)}_`}${label}`;
}

/** What an index's keys add to its name. A repeated one gets a number. */
export function keyNames(keys: readonly Pick<IndexKeyDefinition, 'column' | 'expression'>[]): string[] {
  const names: string[] = [];
  for (const { column, expression } of keys) {
    const base = column ?? (expression && defaultColumnName(expression)) ?? 'expr';
    let name = base;
    for (let number = 1; names.includes(name); number++) name = `${base}${number}`;
    names.push(name);
  }
  return names;
}

function defaultColumnName(expr: Expr): string | undefined {
  if (expr.kind === 'call' || expr.kind === 'column') return expr.name;
  if (expr.kind === 'cast') return defaultColumnName(expr.operand) ?? expr.type.name;
  if (expr.kind === 'collate') return defaultColumnName(expr.operand);
  return ['case', 'coalesce', 'nullif', 'greatest', 'least', 'array', 'row'].includes(expr.kind)
    ? expr.kind
    : undefined;
}
