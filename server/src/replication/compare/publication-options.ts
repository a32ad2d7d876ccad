import type { Publication, Setting } from '../../catalog/model/objects';
import { ACTIONS } from '../../postgres/options';
import { quoteLiteral } from '../../postgres/quote';
import { publishedActions } from '../published';

/** An option of a publication, with its value as SQL. */
export interface PublicationOption extends Setting<string> {
  readonly publication: Publication;
  readonly option: string;
  readonly isDefault: boolean;
}

export function publicationOptions(publication: Publication): PublicationOption[] {
  const { publish, viaRoot, generatedColumns } = publication;
  const actions = publishedActions(publication);
  return [
    {
      publication,
      option: 'publish',
      source: publish.source,
      value: quoteLiteral(actions.join(', ')),
      isDefault: actions.length === ACTIONS.length,
    },
    {
      publication,
      option: 'publish_via_partition_root',
      source: viaRoot.source,
      value: String(viaRoot.value),
      isDefault: !viaRoot.value,
    },
    {
      publication,
      option: 'publish_generated_columns',
      source: generatedColumns.source,
      value: generatedColumns.value ? 'stored' : 'none',
      isDefault: !generatedColumns.value,
    },
  ];
}
