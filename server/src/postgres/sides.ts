export const SIDES = ['publisher', 'subscriber'] as const;
export type Side = (typeof SIDES)[number];
