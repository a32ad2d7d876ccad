import fc from 'fast-check';
import { loadParser } from '../../server/src/sql/parser';
import { SEED } from './seed';

fc.configureGlobal({ seed: SEED });
await loadParser();
