import { KEYLESS_TABLES, writeHistory } from './history';
import { startEditing } from './language-server';
import { inTurns, scratchFolder, timeSquawk } from './measure';
import { report, reportRatio } from './report';

const WARMING_EDITS = 20;

/** A language server on a new history, in whose newest file someone has been typing. */
async function editHistory(migrations: number, shape?: Parameters<typeof writeHistory>[2]) {
  const folder = scratchFolder();
  const files = writeHistory(folder, migrations, shape);
  const editor = await startEditing(folder);
  const [editFirst, editNewest] = [() => editor.edit(files[0]!), () => editor.edit(files.at(-1)!)];
  await inTurns(WARMING_EDITS, editNewest);
  await editor.askForSymbols();
  return { ...editor, files, editFirst, editNewest };
}

export async function benchEditing(): Promise<void> {
  const editor = await editHistory(1_000);
  const [newest, first, squawk] = [
    ...(await inTurns(40, editor.editNewest)),
    ...(await inTurns(40, editor.editFirst)),
    ...(await inTurns(11, () => timeSquawk(editor.files))),
  ];
  reportRatio('edit in the newest of 1,000 files, against Squawk', newest, squawk, 1 / 8);
  reportRatio('edit in the first of them, against Squawk', first, squawk);
  const before = editor.megabytes('VmRSS');
  for (let edit = 1; edit <= 2_000; edit++) await (edit % 20 === 0 ? editor.editFirst() : editor.editNewest());
  report(
    'memory of the language server after 2,000 edits, against before',
    editor.megabytes('VmRSS') / before,
    'x',
    1.1,
  );
  report('peak memory of the language server, 1,000 files', editor.megabytes('VmHWM'), ' MB', 250);
  editor.stop();

  const crowded = await editHistory(10_000);
  await inTurns(10, crowded.editFirst);
  report('peak memory of the language server, 10,000 files', crowded.megabytes('VmHWM'), ' MB', 1024);
  crowded.stop();
}

/** Both histories have 3,000 files of one table each, so that only the findings differ. */
export async function benchFindings(): Promise<void> {
  const withFindings = (count: number) =>
    editHistory(3_000, (number) => {
      const files = Object.entries(KEYLESS_TABLES(number));
      const keyed = files.map(([name, sql]) => [name, sql.replace('timestamptz', 'timestamptz PRIMARY KEY')]);
      return Object.fromEntries(number % (3_000 / count) === 0 ? files : keyed);
    });
  const [many, few] = [await withFindings(3_000), await withFindings(300)];
  const [slow, quick] = await inTurns(40, many.editNewest, few.editNewest);
  reportRatio('edit with 3,000 findings open, against 300', slow, quick, 5);
  many.stop();
  few.stop();
}
