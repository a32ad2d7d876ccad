import { Pair, parseLines } from 'dot-properties';
import type { Span } from '../../../base/source';
import { insertionAt, type Parsed } from '../entry';
import { contentsOf, leadOf } from './contents';

const escape = (text: string): string => JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"');

/** `text` stands for the stretch `source`, and is as long. */
export function readProperties(text: string, source: Span, root: string): Parsed {
  const { file } = source;
  const spanOf = (start = 0, end = 0): Span => ({
    file,
    start: source.start + start,
    end: source.start + Math.min(end, text.length),
  });
  const parsed: Parsed = { entries: [], comments: [], error: undefined };
  // The library misses a continuation before the value unless its line ends in a bare line feed.
  for (const line of parseLines(text.replaceAll('\\\r\n', '\\\n '), true)) {
    const [start, keyEnd, valueStart, end] = line.range;
    if (line.type === 'COMMENT') parsed.comments.push(spanOf(start, keyEnd));
    if (!(line instanceof Pair)) continue;
    const [key, span] = [spanOf(start, keyEnd), spanOf(valueStart, end)];
    parsed.entries.push({
      path: `${root}.${line.key}`,
      key,
      span,
      contents: contentsOf(line.value, span, 'backslash'),
      value: line.value,
      notation: {
        escape,
        quote: escape,
        addAfter: (name, value) => insertionAt(span, span.end, `\n${leadOf(key)}${name}=${escape(value)}`),
      },
    });
  }
  return parsed;
}
