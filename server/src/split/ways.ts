// Apart from the planner, so that the command line and the extension can check a number without loading it.
export const MIN_WAYS = 2;
export const MAX_WAYS = 64;

export function waysProblem(ways: number): string | undefined {
  const isValid = Number.isInteger(ways) && ways >= MIN_WAYS && ways <= MAX_WAYS;
  return isValid ? undefined : `A split has a whole number of ways from ${MIN_WAYS} to ${MAX_WAYS}.`;
}
