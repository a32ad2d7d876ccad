import { displayName } from '../../catalog/model/catalog';
import { linksOf } from '../../replication/flows';
import { decodingCost, type Split, splitCoverageOf, splitsOf } from '../../replication/splits';
import type { Topology } from '../../replication/topology';
import { allNamed, code } from './markdown';

/** A paragraph for each split that is meant: who shares the table, what they cover, and what it costs. */
export function describeSplits(topology: Topology | undefined, isMeant: (split: Split) => boolean): string[] {
  return (topology?.derive(splitsOf) ?? [])
    .filter(isMeant)
    .slice(0, 3)
    .map((split) => {
      const ways = split.siblings.length;
      const subscriptions = linksOf(split.siblings.map(({ flow }) => flow)).map(({ subscription }) => subscription);
      return (
        `**A ${ways}-way split** of ${code(displayName(split.table))} over ${allNamed(subscriptions)}. ${describePublishedTable(split)} ` +
        `Each walsender decodes all of the WAL, so together they do roughly ${decodingCost(ways)} times the decoding of one subscription.`
      );
    });
}

function describePublishedTable(split: Split): string {
  const { isComplete, isDisjoint, lost, twice } = splitCoverageOf(split);
  if (isComplete && isDisjoint) return 'The filters cover every row exactly once.';
  const example = (row: string | undefined): string => (row ? ` (${code(row)})` : '');
  const sentences = [
    isComplete === undefined && 'Replint cannot tell whether the filters cover every row.',
    isComplete && 'The filters cover every row.',
    isComplete === false && `Some rows reach **no subscription**${example(lost)}.`,
    isDisjoint === undefined && 'Whether a row can arrive twice is not known.',
    isDisjoint && 'No row arrives twice.',
    isDisjoint === false && `Some rows arrive **twice**${example(twice)}.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
