// What to do when a check fails.

export const FROM_SERVERS = 'Plan the split again from the live servers.';

export const NAME_IN_USE =
  'A name that this script would create is in use. If it stopped partway before, run its undo; else plan it again from the live servers.';
