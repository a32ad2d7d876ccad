import * as v from 'valibot';
import { type Side, SIDES } from '../postgres/sides';
import { publisherFacts, subscriberFacts } from './facts';
import { type Probe, probe, type Sample, sample } from './samples';

export const RECORDING_EXTENSION = 'replint-recording';
export const MAX_WINDOW_SECONDS = 60;
export const MAX_RECORDING_SECONDS = 3600;

const FORMAT = 'replint-recording';
const VERSION = 1;

export interface Recording {
  /** How many of the latest seconds a verdict rests on. */
  readonly windowSeconds: number;
  readonly samples: readonly Sample[];
  readonly probes: readonly Probe[];
}

const envelope = v.looseObject({ format: v.literal(FORMAT), version: v.number() });
const outline = v.object({
  windowSeconds: v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(MAX_WINDOW_SECONDS)),
  probes: v.array(probe),
  samples: v.pipe(v.array(v.looseObject({})), v.minLength(1), v.maxLength(MAX_RECORDING_SECONDS + 1)),
});
const FACTS = { publisher: publisherFacts, subscriber: subscriberFacts };
const completeSamples = v.object({ samples: v.array(sample) });

/** JSON with one sample a line. A side's `facts` are left out while they stay the same. */
export function writeRecording({ windowSeconds, probes, samples }: Recording): string {
  const written = new Map<Side, { facts: object; json: string }>();
  const lines = samples.map((whole) => {
    const brief: Record<string, unknown> = { ...whole };
    for (const side of SIDES) {
      const facts = whole[side]?.facts;
      if (!facts) continue;
      const last = written.get(side);
      const json = last?.facts === facts ? last.json : JSON.stringify(facts);
      if (last?.json === json) brief[side] = { ...whole[side], facts: undefined };
      written.set(side, { facts, json });
    }
    return JSON.stringify(brief);
  });
  const head = JSON.stringify({ format: FORMAT, version: VERSION, windowSeconds, probes }).slice(0, -1);
  return `${head},"samples":[\n${lines.join(',\n')}\n]}\n`;
}

/** Throws an error whose message says what is wrong with the text. */
export function readRecording(text: string): Recording {
  const json = parseJson(text);
  if (!v.is(envelope, json)) throw new Error('This is not a Replint recording.');
  if (json.version !== VERSION) {
    throw new Error(`This recording has format version ${json.version}; this Replint reads version ${VERSION}.`);
  }
  const { windowSeconds, probes, samples } = validate(outline, json);
  const facts = new Map<string, unknown>();
  for (const [index, brief] of samples.entries()) {
    for (const side of SIDES) {
      const part = brief[side];
      if (typeof part !== 'object' || part === null) continue;
      if ('facts' in part) facts.set(side, validate(FACTS[side], part.facts, `samples.${index}.${side}.facts`));
      brief[side] = { ...part, facts: facts.get(side) };
    }
  }
  return { windowSeconds, probes, ...validate(completeSamples, { samples }) };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    // The parser's own message would quote the file, which could be anything.
    throw new Error('This is not a Replint recording, or it is cut short: it is not valid JSON.');
  }
}

function validate<Schema extends v.GenericSchema>(
  schema: Schema,
  json: unknown,
  place?: string,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, json, { abortEarly: true });
  if (result.success) return result.output;
  const path = [place, v.getDotPath(result.issues[0])].filter(Boolean).join('.');
  throw new Error(`This recording is damaged at ${path || 'its top level'}.`);
}
