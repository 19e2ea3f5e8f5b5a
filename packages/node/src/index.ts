/**
 * Converts untrusted images, documents and videos, each in a sandbox of its own.
 *
 *     const thumb = await convert(upload, { format: 'webp', width: 512 });
 */

import { Glovebox } from './client.js';

export type { Source } from './body.js';
export { type Call, type Config, Glovebox } from './client.js';
export { GloveboxError } from './error.js';
export type { Converted, Output, Text } from './results.js';
export type * from './types.js';

// A hot reload runs this module again, and must not start a child each time.
const KEY = Symbol.for('glovebox.shared');
const shared = ((globalThis as { [KEY]?: Glovebox })[KEY] ??= new Glovebox());

/** Replaces the settings of the functions below. Calls that are running finish with the old ones. */
export const configure = shared.configure.bind(shared);
/** Converts a picture, pages of a document or a frame of a video. Several files become one PDF. */
export const convert = shared.convert.bind(shared);
/** Says what a file is, from its headers. */
export const inspect = shared.inspect.bind(shared);
/** Reads a document's text. With `words`, each page also has its words and their boxes. */
export const text = shared.text.bind(shared);
/** Rebuilds a document as a PDF of pixels, with nothing active left. */
export const sanitize = shared.sanitize.bind(shared);
