import { prepareFor } from '../../../server/src/project/frontends/code/script';

await Promise.all(['.ts', '.py', '.rb', '.exs', '.sh'].map((extension) => prepareFor(`migration${extension}`)));
