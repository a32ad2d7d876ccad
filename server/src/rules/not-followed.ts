import { encloses } from '../base/source';
import { unknownsOf } from '../replication/unknowns';
import type { Rule } from './rule';

export const notFollowed: Rule = {
  id: 'not-followed',
  severity: 'info',
  summary: 'Replint could not follow some text, which leaves a published table unknown or withholds a finding.',
  page: {
    problem: `
No rule speaks about what is unknown, so text that Replint cannot follow may hide a hazard: dynamic SQL that takes its
names from a query, an included file that is not there, a template that does not parse, code in another language, or a
key that is added only under some condition.

Such text makes unknown only what it could really change. This note marks it where that is something that a rule would
have asked about, such as the replica identity of a published table. A loop of GRANTs gets none, nor does a project that
replicates nothing. \`replint map\` lists the rest.`,
    remedy: `
Write the statements out, or loop over a literal array, which Replint follows. A later statement that sets the same thing
in plain SQL settles it too. Otherwise let \`replint audit\` judge the running server, and suppress the note. To make a
gate fail on what it could not review, set this rule to \`error\` in replint.json.`,
    example: {
      bad: `
CREATE TABLE tags (label text NOT NULL);
CREATE PUBLICATION feed FOR TABLE tags;
DO $$ DECLARE name text; BEGIN
  FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
    EXECUTE format('ALTER TABLE %I ADD PRIMARY KEY (label)', name);
  END LOOP;
END $$;`,
      good: `
CREATE TABLE tags (label text NOT NULL);
CREATE PUBLICATION feed FOR TABLE tags;
DO $$ DECLARE name text; BEGIN
  FOREACH name IN ARRAY ARRAY['tags'] LOOP
    EXECUTE format('ALTER TABLE %I ADD PRIMARY KEY (label)', name);
  END LOOP;
END $$;`,
    },
  },

  *check(topology) {
    for (const { cause, consequence } of topology.derive(unknownsOf)) {
      if (consequence === undefined) continue;
      const { span, execution } = cause.site;
      const call = execution.outermost.span;
      const related = encloses(call, span) ? [] : [{ span: call, message: 'It is called here.' }];
      yield { at: span, message: `${cause.what}. ${consequence}`, help: cause.remedy, related };
    }
    for (const { problem } of topology.deployment.configs) {
      if (problem?.kind !== 'template') continue;
      yield {
        at: problem.span,
        message: 'Replint cannot tell what this template renders, so nothing that it declares was reviewed.',
        help: 'Render it into the repository, as with helm template, and check the result.',
      };
    }
  },
};
