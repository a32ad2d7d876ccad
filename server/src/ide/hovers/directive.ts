import { type Span, touches } from '../../base/source';
import { RULE_INFO } from '../../rules';
import type { Cursor } from '../cursor';
import { type Card, code } from './markdown';

/** For a rule's id in a `replint-ignore` comment, and for `replint-node`. */
export function directiveCard({ script, offset, version }: Cursor): { card: Card; span: Span } | undefined {
  const directive = script.directives.find(({ span }) => touches(span, offset));
  if (directive?.kind === 'node') {
    const text = `The statements below run on the database ${code(directive.node)}, which Replint reviews as PostgreSQL ${version}.`;
    return { card: { blocks: [text], manual: 'logical-replication' }, span: directive.span };
  }
  const written =
    directive && 'rules' in directive ? directive.rules.find(({ span }) => touches(span, offset)) : undefined;
  const rule = written && RULE_INFO.get(written.name);
  if (!rule) return undefined;
  const { id, severity, summary, page } = rule;
  const reach = `This comment silences it ${directive?.kind === 'ignore' ? 'for what it stands above or beside' : 'in the whole file'}.`;
  // A rule names its page as the newest manual has it, and older ones lack some pages.
  const isEverywhere = /^sql-|^logical-replication-(?:publication|subscription|conflicts|restrictions)\b/.test(
    page.manual ?? '',
  );
  const manual = isEverywhere || version >= 18 ? page.manual?.replace(/\.html.*/, '') : undefined;
  const card = {
    blocks: [`**Rule** ${code(id)} (${severity})`, summary, page.problem.trim().split('\n\n')[0], reach],
    manual: manual ?? 'logical-replication',
    guides: [{ title: 'About this rule', page: `rules/${id}.md` }],
  };
  return { card, span: written.span };
}
