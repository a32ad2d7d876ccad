// What the commands that connect to servers run. It is a bundle of its own, so that `check` starts without reading it.
export { pull } from '../../live/audit/pull';
export { audit } from './audit';
export { cutover } from './cutover';
export { diagnose } from './diagnose';
export { planLiveSplit } from './split';
export { verify } from './verify';
