import { afterAll, beforeAll, describe, test } from 'vitest';
import { testVersion } from '../support/postgres-binaries';
import { expectState } from './expectations';
import { Lab } from './lab';
import { play, SCENES, type Takes } from './scenes';

let lab: Lab;

// Some states need a row filter, so beside a subscriber of 14 the publisher is 15. Recordings cover 14 on both sides.
beforeAll(async () => {
  lab = await Lab.start({ version: Math.max(15, testVersion()) }, {});
});
afterAll(() => lab.stop());

describe.each(SCENES)('on real servers', (scene) => {
  let takes: Takes;
  beforeAll(async () => {
    takes = await play(lab, scene).finally(() => lab.reset());
  });
  test.each(scene.states)('%s is named by every role that can tell, and never ruled out', (state) => {
    expectState(state, takes);
  });
});
