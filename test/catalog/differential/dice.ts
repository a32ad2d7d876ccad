import { createHash } from 'node:crypto';

/** Random choices that depend on the seed alone. */
export class Dice {
  #throws = 0;

  constructor(private readonly seed: string) {}

  chance(probability: number): boolean {
    return this.#next() < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.#next() * items.length)]!;
  }

  /** The text or nothing. */
  maybe(probability: number, text: string): string {
    return this.chance(probability) ? text : '';
  }

  /** From one to `most` results, mostly few, as a comma list. */
  list(most: number, make: () => string): string {
    const items = [make()];
    while (items.length < most && this.chance(0.35)) items.push(make());
    return items.join(', ');
  }

  weighted<Item>(choices: readonly (readonly [weight: number, make: () => Item])[]): Item {
    let left = this.#next() * choices.reduce((sum, [weight]) => sum + weight, 0);
    return choices.find(([weight]) => (left -= weight) < 0)![1]();
  }

  #next(): number {
    return createHash('md5').update(`${this.seed} ${this.#throws++}`).digest().readUInt32BE() / 2 ** 32;
  }
}
