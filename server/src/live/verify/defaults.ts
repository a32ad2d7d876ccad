// Apart from the rest, so that the command line can describe its flags without loading it.
export const DEFAULT_JOBS = 2;
export const MAX_JOBS = 32;
export const DEFAULT_TIMEOUT_SECONDS = 30;
