import type { Span } from '../../base/source';
import { listOf } from '../../base/wording';
import { quoteName } from '../../postgres/quote';
import { NEWEST_VERSION } from '../../postgres/versions';

/** What a hover says, before its links are added. */
export interface Card {
  /** Markdown blocks. Those that do not apply are left out. */
  readonly blocks: readonly (string | false | undefined)[];
  /** A page of PostgreSQL's manual, without `.html`, and maybe an anchor. */
  readonly manual: string;
  /** Pages of Replint's own docs. */
  readonly guides?: readonly Guide[];
}

export interface PlacedCard {
  card: Card;
  span: Span;
  /** The version of the node that the card is about, where that is not the cursor's. */
  version?: number;
}

export interface Guide {
  readonly title: string;
  readonly page: string;
}

export const THROUGHPUT: Guide = { title: 'What limits a stream', page: 'throughput.md' };
export const SPLITTING: Guide = { title: 'Splitting a table', page: 'splitting.md' };
export const CONNECTORS: Guide = { title: 'Connectors and operators', page: 'connectors.md' };

const MAX_CODE_LENGTH = 200;

/** Users' text. Within a code span nothing is Markdown, HTML or a link. */
export function code(text: string): string {
  const cut = text.length > MAX_CODE_LENGTH ? `${text.slice(0, MAX_CODE_LENGTH)}…` : text;
  const line = cut.replace(/[\p{Cc}\u2028\u2029]/gu, ' ');
  const fence = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const padding = fence.length > 1 || line === '' ? ' ' : '';
  return `${fence}${padding}${line}${padding}${fence}`;
}

export function named({ name }: { name: string }): string {
  return code(quoteName(name));
}

export function allNamed(objects: readonly { name: string }[]): string {
  return listOf(objects.map(named));
}

export function bullets(items: readonly (string | false | undefined)[]): string {
  return items.flatMap((item) => (item ? `- ${item}` : [])).join('\n');
}

/** `part` names what needs that version, where the rest of the card's subject is older. */
export function needsVersion(since: number, version: number, part?: string): string | false {
  return (
    version < since && `**Needs PostgreSQL ${since}**${part ? ` for ${part}` : ''}, and this node runs ${version}.`
  );
}

export function render({ blocks, manual, guides = [] }: Card, version: number, docsUri?: string): string {
  const known = Math.min(version, NEWEST_VERSION);
  const [page = '', anchor] = manual.split('#');
  const own = docsUri === undefined ? [] : guides.map(({ title, page: file }) => link(title, `${docsUri}/${file}`));
  const url = `https://www.postgresql.org/docs/${known}/${page}.html${anchor ? `#${anchor}` : ''}`;
  return [...blocks, [...own, link(`PostgreSQL ${known} manual`, url)].join(' · ')].filter(Boolean).join('\n\n');
}

function link(title: string, url: string): string {
  return `[${title}](${url.replace(/[()<> ]/g, (char) => `%${char.charCodeAt(0).toString(16)}`)})`;
}
