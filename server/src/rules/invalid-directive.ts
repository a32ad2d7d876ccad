import { nearest } from '../base/spelling';
import type { Report, Rule } from './rule';

/** It is given the ids, since it is one of the rules that they are taken from. */
export function invalidDirective(ruleIds: () => readonly string[]): Rule {
  return {
    id: 'invalid-directive',
    severity: 'warning',
    summary: 'A replint comment is malformed or names an unknown rule.',
    page: {
      problem:
        'A directive that Replint cannot read has no effect: the finding stays, or the statements stay on the wrong node.',
      remedy: `Correct it. The forms are \`-- replint-ignore RULE[, RULE]\`, \`-- replint-ignore-file RULE[, RULE]\` and
\`-- replint-node NAME [VERSION]\`. A reason may follow after a second \`--\`.`,
      example: {
        bad: `-- replint-ignore identity-mising
CREATE PUBLICATION desk FOR TABLE tickets;`,
        good: `-- replint-ignore identity-missing -- rows are only ever inserted
CREATE PUBLICATION desk FOR TABLE tickets;`,
      },
    },
    *check({ deployment }): Iterable<Report> {
      const known = ruleIds();
      const scripts = [...deployment.plan.histories.flatMap((history) => history.scripts), ...deployment.configs];
      for (const directive of scripts.flatMap((script) => script.directives)) {
        if (directive.kind === 'malformed') yield { at: directive.span, message: directive.problem };
        if (directive.kind !== 'ignore' && directive.kind !== 'ignore-file') continue;
        for (const { name, span } of directive.rules.filter((rule) => !known.includes(rule.name))) {
          const guess = nearest(name, known);
          yield {
            at: span,
            message: `There is no rule ${name}, so this silences nothing.${guess ? ` Did you mean ${guess}?` : ''}`,
            fixes: () =>
              guess ? [{ title: `Change to ${guess}`, safety: 'unsafe', edits: [{ span, text: guess }] }] : [],
          };
        }
      }
    },
  };
}
