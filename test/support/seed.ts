/** Seeds every random choice in the tests. Set REPLINT_SEED to explore other ones. */
export const SEED = Number(process.env.REPLINT_SEED ?? 963809240);
