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
  const [match, publisher, subscriber, number = ''] = ROLE.exec(wordsIn(name)) ?? [];
  if (match === undefined) return undefined;
  if (publisher) return { side: 'publisher', node: DEFAULT_NODE + number };
  return { side: 'subscriber', node: `${subscriber === 'sub' ? 'subscriber' : subscriber}${number}` };
}

/** A folder whose files production does not run with those around it: another node's, or those for tests. */
export function isAsideFolder(name: string): boolean {
  const isForTests = /^(?:tests?|testing|test[_-]?data|fixtures?|dev|development|local|demo|samples?|examples?)$/i;
  return isForTests.test(name) || /^(?:subscriber|replica|standby)s?[_-]?\d*$/i.test(name);
}

/** Whether a script's name says that it takes a database down again. */
export function takesDown(name: string): boolean {
  return /(?<![a-z])(?:tear(?:down)?|clean(?:up)?|drop(?:all)?|reset|remove|destroy|disable)(?![a-z])/.test(
    wordsIn(name),
  );
}

function wordsIn(name: string): string {
  return name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase();
}
