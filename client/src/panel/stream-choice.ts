import { type Diagnosis, SEVERITIES } from '../../../server/src/api/diagnosis';

/** Which stream the panel shows: the user's choice, else the worst, which it leaves only for a more urgent one. */
export class StreamChoice {
  #chosenKey: string | undefined;
  #followedKey: string | undefined;

  choose(key: string): void {
    this.#chosenKey = key;
  }

  /** The streams are sorted worst first. */
  among(streams: readonly Diagnosis[]): Diagnosis | undefined {
    const chosen = streams.find(({ key }) => key === this.#chosenKey);
    if (chosen) return chosen;
    const [worst] = streams;
    const followed = streams.find(({ key }) => key === this.#followedKey);
    const shown = followed && worst && !isMoreUrgent(worst, followed) ? followed : worst;
    this.#followedKey = shown?.key ?? this.#followedKey;
    return shown;
  }
}

function isMoreUrgent(a: Diagnosis, b: Diagnosis): boolean {
  return SEVERITIES.indexOf(a.severity) < SEVERITIES.indexOf(b.severity);
}
