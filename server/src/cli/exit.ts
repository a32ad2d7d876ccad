export const EXIT = { clean: 0, problems: 1, couldNotRun: 2 } as const;
