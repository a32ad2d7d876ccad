import { resolve } from 'node:path';
import { delimiterToSemicolon, hasInnerSemicolon, WHOLE_NUMBER } from './conventions';
import { asNumbers } from './order';
import type { Folder, Tool } from './tools';

const UNDO = /^--\s*\/\/\s*@UNDO\b/im;
const DELIMITER = /^(?=--\s*(?:\/\/)?\s*@DELIMITER\s)/im;

/** Whether every environment of the project turns this setting on. */
function isOn(setting: string, { path, files }: Folder): boolean {
  const texts = files.below(resolve(path, '../environments')).map((each) => files.get(each)?.text ?? '');
  return texts.length > 0 && texts.every((text) => new RegExp(`^\\s*${setting}\\s*=\\s*true`, 'm').test(text));
}

export const MYBATIS: Tool = {
  name: 'MyBatis',
  mark: UNDO,
  ownFiles: /\/environments\/[^/]+\.properties/,
  runs: /^\d|^bootstrap\.sql$/,
  order: (name) => (name === 'bootstrap.sql' ? '' : asNumbers(name)),
  syntax: {
    down: UNDO,
    toSql: (text) =>
      text
        .split(DELIMITER)
        .map((part) => {
          const [line = '', delimiter = ''] = /^--[\s/]*@DELIMITER\s+(\S+)/i.exec(part) ?? [];
          return line + delimiterToSemicolon(part.slice(line.length), delimiter);
        })
        .join(''),
  },
  wraps: ({ folder }) => !isOn('auto_commit', folder),
  beginsAgain: true,
  sends: ({ folder }) => (isOn('send_full_script', folder) ? 'pipeline' : 'statements'),
  writing: {
    version: WHOLE_NUMBER,
    // Line by line, MyBatis ends a statement at any line with a semicolon.
    statement: (sql, folder) =>
      hasInnerSemicolon(sql) && !isOn('send_full_script', folder)
        ? `-- @DELIMITER ~~~\n${sql}\n~~~\n-- @DELIMITER ;`
        : sql,
    template: (sql) => `${sql}\n-- //@UNDO\n`,
  },
};
