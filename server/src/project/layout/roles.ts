import type { Side } from '../../postgres/sides';

export const DEFAULT_NODE = 'publisher';

export interface Role {
  readonly side: Side;
  /** `publisher`, `subscriber`, `replica2` and so on. */
  readonly node: string;
}

const ROLE =
  /(?<![a-z])(?:(publisher|pub|primary(?![\W_]*key)|master|source|upstream|leader|provider)|(subscriber|sub|replica(?![\W_]*identit)|target|dest|destination|standby|slave|secondary|downstream|follower))(?:[_-]?(\d{1,2})(?!\d))?(?![a-z])/;

/** The side that the name of a file, a folder or a Liquibase context suggests. */
export function roleIn(name: string): Role | undefined {
  const [match, publisher, subscriber, number = ''] =
    ROLE.exec(name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase()) ?? [];
  if (match === undefined) return undefined;
  if (publisher) return { side: 'publisher', node: DEFAULT_NODE + number };
  return { side: 'subscriber', node: `${subscriber === 'sub' ? 'subscriber' : subscriber}${number}` };
}
