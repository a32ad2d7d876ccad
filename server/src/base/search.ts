/** Binary search over ascending values: the last index whose value is at most `target`, or 0. */
export function lastAtOrBefore<Value extends number | string>(
  count: number,
  valueAt: (index: number) => Value,
  target: Value,
): number {
  let low = 0;
  let high = count - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (valueAt(middle) <= target) low = middle;
    else high = middle - 1;
  }
  return low;
}
