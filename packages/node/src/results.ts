// What the calls give back, read from the service's answers.

import { camelCase } from './options.js';
import type { Facts, Format, Helper, Inspected, JobWarning, Page, Placeholders, Removed } from './types.js';

/** One finished file. */
export interface Output {
  data: Buffer<ArrayBuffer>;
  format: Format;
  mediaType: string;
  /** The usual one for its format, without a dot. */
  extension: string;
  width: number;
  height: number;
  /** How many frames or pages went into it. */
  frames: number;
  /** The page or frame of the input that it starts with, counted from 1. */
  page: number;
  variant: string | null;
}

interface Report {
  /** What the input is. */
  facts: Facts;
  /** What was wrong with it, short of failure. */
  warnings: JobWarning[];
  /** The helpers that ran. */
  helpers: Helper[];
}

/** The first file, which is the only one unless there are variants or several pages, and the job's report. */
export interface Converted extends Output, Report {
  /** Every file, in order of variant and then of page. */
  outputs: Output[];
  /** The first file of each variant. */
  variants: Record<string, Output>;
  /** What the input had and a PDF made from it lacks. */
  removed: Removed[];
  placeholders: Placeholders | null;
}

/** A document's words. */
export interface Text extends Report {
  /** All of it, with a form feed between pages. */
  text: string;
  pages: Page[];
}

type Entry = Omit<Output, 'data' | 'mediaType' | 'extension'> & { name: string; bytes: number };

/** Only a key can have a quotation mark before it and an unescaped one behind. */
function parse(json: Buffer): object {
  return JSON.parse(json.toString().replace(/(?<=[{,]")[a-z]+_[a-z_]+(?=":)/g, camelCase)) as object;
}

/** The body is multipart: a manifest, and then each file, whose length the manifest gives. */
export function readFiles(body: Buffer<ArrayBuffer>): Converted {
  let start = body.indexOf('\r\n\r\n') + 4;
  let end = body.indexOf('\r\n', start);
  const manifest = parse(body.subarray(start, end)) as Report & { outputs: Entry[] };
  const outputs = manifest.outputs.map(({ name, bytes, variant = null, ...described }): Output => {
    start = body.indexOf('\r\n\r\n', end) + 4;
    const mediaType = body.toString('latin1', body.lastIndexOf(' ', start - 1) + 1, start - 4);
    end = start + bytes;
    const extension = name.slice(name.lastIndexOf('.') + 1);
    return { data: body.subarray(start, end), mediaType, extension, variant, ...described };
  });
  const firsts = outputs.filter((output, index) => output.variant && output.variant !== outputs[index - 1]?.variant);
  const variants = Object.fromEntries(firsts.map((output) => [String(output.variant), output]));
  const absent = { removed: [], helpers: [], placeholders: null };
  return { ...(outputs[0] as Output), ...absent, ...manifest, outputs, variants };
}

export function readFacts(body: Buffer): Inspected {
  return { helpers: [], ...parse(body) } as unknown as Inspected;
}

export function readText(body: Buffer): Text {
  const { pages, facts, warnings, helpers = [] } = parse(body) as Text;
  // A long page of an office document comes as several, with one number.
  const pieces = pages.map(({ page, text }, index) => (index && page !== pages[index - 1]?.page ? `\f${text}` : text));
  return { text: pieces.join(''), pages, facts, warnings, helpers };
}
