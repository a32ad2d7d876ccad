import type { Diagnosis, Severity } from '../../../server/src/live/diagnosis';

const URGENCY: Record<Severity, number> = { ok: 0, info: 1, warning: 2, error: 3 };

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
    const shown = followed && worst && URGENCY[followed.severity] >= URGENCY[worst.severity] ? followed : worst;
    this.#followedKey = shown?.key ?? this.#followedKey;
    return shown;
  }
}
