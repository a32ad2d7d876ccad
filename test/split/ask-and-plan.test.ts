import { expect, test } from 'vitest';
import { reviewText } from '../../server/src/review/workspace';
import { askAndPlan, type SplitDialogue } from '../../server/src/split/ask-and-plan';
import { planSplit } from '../../server/src/split/plan';
import { ORDERS, splitBy } from '../ide/project';

const PUBLISHED = `${ORDERS}CREATE PUBLICATION shop FOR TABLE orders;`;
const REPLICATED = `${PUBLISHED}\n-- replint-node subscriber\n${ORDERS}
  CREATE SUBSCRIPTION feed CONNECTION 'host=publisher' PUBLICATION shop;`;

/** Plays a user who gives these replies in turn, and has servers in the state of `REPLICATED`. */
async function talk(files: string, replies: (string | undefined)[], limits: Partial<SplitDialogue> = {}) {
  const [heard, requests]: [string[], unknown[]] = [[], []];
  let project = files;
  const reply = async (question: string, options: readonly string[] = []) => {
    heard.push([question, ...options].join(' | '));
    return replies.shift();
  };
  const script = await askAndPlan(
    {
      plan(request) {
        requests.push(request);
        return planSplit(reviewText(project), request);
      },
      pick: reply,
      type: (question) => reply(question),
      offer: reply,
      askForWays: async () => Number(await reply('Ways?')),
      openGuide: async () => void heard.push('The guide'),
      useServers: async () => Boolean((project = REPLICATED)),
      ...limits,
    },
    { table: 'orders' },
  );
  expect(replies).toEqual([]);
  return { script, heard, requests };
}

test('where the files show all, only the number of ways is asked', async () => {
  const { script, heard } = await talk(REPLICATED, ['3']);
  expect([heard, script?.title]).toEqual([['Ways?'], expect.stringContaining('over 3 subscriptions')]);
});

test('a subscription that the files do not show is asked for, and handed over', async () => {
  const { script } = await talk(PUBLISHED, ['feed', '2']);
  expect(script?.sql).toContain('ALTER SUBSCRIPTION feed REFRESH');
});

test('a first copy asks for the connection until it is valid, and its password goes no further', async () => {
  const { script, heard, requests } = await talk(PUBLISHED, ['', 'db.internal', 'host=db password=hunter2', '2']);
  expect(heard[2]).toContain('not valid');
  expect(script?.sql).toContain("CONNECTION 'host=db'");
  expect(JSON.stringify(requests)).not.toContain('hunter2');
});

test('a client that cannot take text still gets a script', async () => {
  expect((await talk(PUBLISHED, ['2'], { type: undefined })).script?.sql).toContain('copies its own rows');
});

test('the subscriber is chosen from a list', async () => {
  const project = `${ORDERS}\n-- replint-node east\n${ORDERS}\n-- replint-node west\n${ORDERS}`;
  const { script, heard } = await talk(project, ['west', '', '2']);
  expect([heard[0], script?.steps[0]?.node]).toEqual([expect.stringContaining('| east | west'), 'west']);
});

test('files that lack the table lead to the servers', async () => {
  const { script } = await talk('CREATE TABLE other ();', ['Plan from Live Servers', '2']);
  expect(script?.sql).toContain('ALTER PUBLICATION shop DROP TABLE');
});

test('a table that is split already leads to a merge', async () => {
  const { script } = await talk(splitBy('id < 0', 'id >= 0'), ['Merge into One Subscription']);
  expect(script?.title).toBe('Merges the 2 subscriptions of orders into one.');
});

test('any other refusal says what to do, and leads to the guide', async () => {
  const { script, heard } = await talk('CREATE TABLE orders (id int);', ['Open the Guide']);
  expect([script, heard]).toEqual([undefined, [expect.stringContaining('Give it a primary key first.'), 'The guide']]);
});

test('a cancelled question ends the dialogue', async () => {
  expect(await talk(PUBLISHED, [undefined])).toMatchObject({ script: undefined, heard: [expect.any(String)] });
});
