const STAMP =
  /^((?:19|20)\d\d)[._-]?(0[1-9]|1[0-2])[._-]?(0[1-9]|[12]\d|3[01])(?:[._T-]?([01]\d|2[0-3])[._-]?([0-5]\d)(?:[._-]?([0-5]\d)(\d{3})?)?)?$/;
const EPOCH = /^1\d{9}(?:\d{3})?$/;
const [SECOND, MINUTE, DAY] = [1000, 60_000, 86_400_000];

/**
 * The version after `last`, in the same form: the present for a time stamp, and else one more in the last part.
 * Unless it `mustDiffer`, a version that is a day stays that day.
 */
export function nextVersion(last: string, now: Date, mustDiffer: boolean): string {
  const [, year, month, day, hour, minute, second, millisecond] = STAMP.exec(last) ?? [];
  if (year !== undefined) {
    const step = millisecond ? 1 : second ? SECOND : minute ? MINUTE : mustDiffer ? DAY : 0;
    const time = Date.parse(
      `${year}-${month}-${day}T${hour ?? '00'}:${minute ?? '00'}:${second ?? '00'}.${millisecond ?? '000'}Z`,
    );
    const digits = new Date(Math.max(now.getTime(), time + step)).toISOString().replace(/\D/g, '');
    let at = 0;
    return last.replace(/\d/g, () => digits.charAt(at++));
  }
  const present = EPOCH.test(last) ? BigInt(String(now.getTime()).slice(0, last.length)) : 0n;
  return last.replace(/\d+$/, (digits) => {
    const following = BigInt(digits) + 1n;
    return String(present > following ? present : following).padStart(digits.length, '0');
  });
}
