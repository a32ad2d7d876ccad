export { ownSlots } from './pair-rule';
