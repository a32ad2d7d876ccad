import { auditCases } from './cases';

auditCases(() => true);
