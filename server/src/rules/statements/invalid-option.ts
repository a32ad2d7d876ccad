import type { Rule } from '../rule';
import { refusalReports } from './refusals';

export const invalidOption: Rule = {
  id: 'invalid-option',
  severity: 'error',
  summary: 'A WITH option is unknown, repeated, ill-valued or at odds with another.',
  page: {
    problem: `The server checks each option of a publication or subscription command and refuses the statement at the first fault.
Two surprise people. A Boolean option takes \`true\`, \`false\`, \`on\`, \`off\` and an unquoted \`1\` or \`0\`, but not \`yes\` or
\`'t'\`. And \`publish = insert, update\` without quotes is read as two options, the second of them unknown.

\`connect = false\` excludes a true \`enabled\`, \`create_slot\` or \`copy_data\`. \`slot_name = NONE\` needs both \`enabled\` and
\`create_slot\` to be false.`,
    remedy: 'Correct the option. Hovering over one in the editor shows what it takes on this version.',
    example: {
      bad: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION desk FOR TABLE tickets WITH (publish = insert, update);`,
      good: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION desk FOR TABLE tickets WITH (publish = 'insert, update');`,
    },
    manual: 'sql-createsubscription.html',
  },
  check: (topology) => refusalReports(topology, 'option'),
};
