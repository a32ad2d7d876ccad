const NAME = String.raw`(?!(?:set|drop|type|to|on|cascade|restrict)\b)[\w"$:{]`;

/** The source of a pattern for the first words of a statement about replication. A column may be named `publication`. */
export const REPLICATION_HEAD =
  String.raw`(?:(?:create|alter|drop)\s+(?:publication|subscription)\s+${NAME}|` +
  String.raw`alter\s+table\s+(?:only\s+|if\s+exists\s+)*\S+\s+replica\s+identity\b)`;

const AT_HEAD = new RegExp(REPLICATION_HEAD, 'iy');

export function isReplicationHead(text: string, at: number): boolean {
  AT_HEAD.lastIndex = at;
  return AT_HEAD.test(text);
}
