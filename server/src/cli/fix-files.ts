import { readFileSync } from 'node:fs';
import { type Edit, inTextOrder } from '../base/edits';
import { SourceFile, textOf } from '../base/source';
import { plural } from '../base/wording';
import { decodeText, encodingOf, readText, reasonOf } from '../disk/read';
import { encodeText, replaceFile } from '../disk/write';
import type { Failure, Finding } from '../review/finding';
import { safeEdits } from '../review/fix';
import type { Workspace } from '../review/workspace';
import { stderr } from './streams';

// One fix can uncover the next: a statement that parses now may hold a hazard.
const MAX_ROUNDS = 10;

/** Applies safe fixes in memory until none is left, and gives the new bytes of each file that changed. */
export function fixFiles(
  workspace: Workspace,
  findings: () => Finding[],
  mayEdit: (path: string) => boolean,
  inputs: ReadonlyMap<string, Buffer>,
): Map<string, Buffer> {
  const fixed = new Map<string, Buffer>();
  // U+FFFD stands for bytes that are not text, which an edit could not carry over.
  const isAllowed = ({ span, text }: Edit): boolean =>
    mayEdit(span.file.path) && !(text + textOf(span)).includes('\uFFFD');
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const edits = safeEdits(
      findings().map((finding) => ({
        ...finding,
        fixes: () => finding.fixes().filter((fix) => fix.edits.every(isAllowed)),
      })),
    );
    if (edits.length === 0) break;
    for (const file of new Set(edits.map(({ span }) => span.file))) {
      const before = fixed.get(file.path) ?? inputs.get(file.path) ?? readFileSync(file.path);
      if (new SourceFile(file.path, decodeText(before)).text !== file.text)
        throw new Error(`${file.path} changed during the review, so nothing was fixed`);
      const after = editBytes(
        before,
        file.text,
        edits.filter(({ span }) => span.file === file),
      );
      fixed.set(file.path, after);
      workspace.setFile(file.path, decodeText(after));
    }
  }
  return fixed;
}

/** Splices the bytes themselves, so that a byte-order mark and any that are not text stay as they are. */
export function editBytes(bytes: Buffer, text: string, edits: readonly Edit[]): Buffer {
  const encoding = encodingOf(bytes);
  const byteAt = encoding === 'utf-8' ? utf8Offsets(bytes, text) : (offset: number): number => 2 + 2 * offset;
  const parts: Buffer[] = [];
  let done = 0;
  for (const { span, text: replacement } of inTextOrder(edits)) {
    parts.push(bytes.subarray(done, byteAt(span.start)), encodeText(replacement, encoding));
    done = byteAt(span.end);
  }
  return Buffer.concat([...parts, bytes.subarray(done)]);
}

/** Gives the byte at each offset into the text. The offsets have to ascend. */
function utf8Offsets(bytes: Buffer, text: string): (offset: number) => number {
  // Decoding keeps every ASCII byte and makes no new one, so the two can be walked in step.
  const isAscii = (code: number | undefined): boolean => code !== undefined && code < 0x80;
  let [offset, byte] = [0, bytes.subarray(0, 3).toString() === '\uFEFF' ? 3 : 0];
  return (target) => {
    while (offset < target) {
      let end = offset;
      while (end < text.length && !isAscii(text.charCodeAt(end))) end++;
      if (end > target) return byte + Buffer.byteLength(text.slice(offset, target));
      if (end === offset) [offset, byte] = [offset + 1, byte + 1];
      else for (offset = end; byte < bytes.length && !isAscii(bytes[byte]);) byte++;
    }
    return byte;
  };
}

/** A file that cannot be written is reviewed again as it is on disk. */
export function writeFixed(fixed: ReadonlyMap<string, Buffer>, workspace: Workspace): Failure[] {
  const failures: Failure[] = [];
  for (const [path, bytes] of fixed) {
    try {
      replaceFile(path, bytes);
    } catch (error) {
      failures.push({ path, message: `its fixes could not be written: ${reasonOf(error)}` });
      workspace.setFile(path, readText(path));
    }
  }
  if (fixed.size > failures.length) stderr().write(`Fixed ${plural(fixed.size - failures.length, 'file')}.\n`);
  return failures;
}
