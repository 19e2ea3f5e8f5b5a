// The four operations.

import { bodyOf, discard, type Source } from './body.js';
import { Child } from './child.js';
import { GloveboxError } from './error.js';
import { Link } from './link.js';
import { flags, type Operation, query } from './options.js';
import { remote } from './remote.js';
import { type Converted, readFacts, readFiles, readText, type Text } from './results.js';
import type { ConvertOptions, Inspected, InspectOptions, SanitizeOptions, Settings, TextOptions } from './types.js';

export interface Config extends Settings {
  /** A service to call, in place of a child (default: GLOVEBOX_URL). */
  url?: string | URL | undefined;
  /** That service's token (default: GLOVEBOX_TOKEN). */
  token?: string | undefined;
}

export interface Call {
  /** Ends the job. */
  signal?: AbortSignal | undefined;
}

const forgotten = new FinalizationRegistry<Link>((link) => link.retire());

/** A converter. Without a URL, its first call starts a child. */
export class Glovebox {
  #config: { url: string; token: string; flags: string[] } = { url: '', token: '', flags: [] };
  #link: Link | undefined;

  constructor(config: Config = {}) {
    this.configure(config);
  }

  /** Replaces the settings. Calls that are running finish with the old ones. */
  configure({ url = '', token = '', ...settings }: Config = {}): void {
    const config = { url: String(url), token, flags: flags(settings) };
    if (JSON.stringify(config) === JSON.stringify(this.#config)) return;
    this.#config = config;
    this.#link?.retire();
    this.#link = undefined;
  }

  /** Converts a picture, pages of a document or a frame of a video. Several files become one PDF. */
  async convert(source: Source, options: ConvertOptions & Call = {}): Promise<Converted> {
    return readFiles(await this.#call('convert', 'package=multipart', source, options));
  }

  /** Says what a file is, from its headers. */
  async inspect(source: Source, options: InspectOptions & Call = {}): Promise<Inspected> {
    return readFacts(await this.#call('inspect', '', source, options));
  }

  /** Reads a document's text. With `words`, each page also has its words and their boxes. */
  async text(source: Source, { words, ...options }: TextOptions & Call & { words?: boolean } = {}): Promise<Text> {
    return readText(await this.#call('text', `json=true&words=${String(Boolean(words))}`, source, options));
  }

  /** Rebuilds a document as a PDF of pixels, with nothing active left. */
  async sanitize(source: Source, options: SanitizeOptions & Call = {}): Promise<Converted> {
    return readFiles(await this.#call('sanitize', 'package=multipart', source, options));
  }

  /** Ends the child now. A later call starts another. */
  async close(): Promise<void> {
    const link = this.#link;
    this.#link = undefined;
    await link?.close();
  }

  async #call(
    operation: Operation,
    form: string,
    source: Source,
    { signal, ...options }: InspectOptions & Call,
  ): Promise<Buffer<ArrayBuffer>> {
    try {
      const body = bodyOf(source, options.password);
      const target = `/v1/${operation}?${form}&${query(operation, options).toString()}`;
      return await (this.#link ??= this.#connect()).post(target, body, signal);
    } catch (error) {
      discard(source);
      throw error;
    }
  }

  #connect(): Link {
    const url = this.#config.url || process.env.GLOVEBOX_URL;
    if (url && this.#config.flags.length > 0) {
      throw new GloveboxError('usage', 'a service has its own settings: give them to `glovebox serve`, or give no URL');
    }
    const token = this.#config.token || process.env.GLOVEBOX_TOKEN;
    const link = new Link(url ? remote(url, token) : new Child(this.#config.flags));
    forgotten.register(this, link);
    return link;
  }
}
