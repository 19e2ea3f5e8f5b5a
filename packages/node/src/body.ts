// An upload in any of its shapes, as the body of a request. Its bytes are only passed on.

import { randomUUID } from 'node:crypto';
import { createReadStream, ReadStream } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { isAnyArrayBuffer, isUint8Array } from 'node:util/types';

import { GloveboxError } from './error.js';

/** The part of a web stream that is the same in Node's types and in the browser's. */
interface WebStream {
  getReader(): unknown;
}

type One = Uint8Array | ArrayBuffer | string | URL | Blob | FileHandle | AsyncIterable<Uint8Array> | WebStream;
/** Bytes, a path, a `File`, a `FileHandle` or a stream. An array is several files. */
export type Source = One | readonly One[];

export interface Body {
  /** All its bytes, if they are at hand, or a way to get them. */
  content: Uint8Array | (() => AsyncIterable<Uint8Array>);
  /** Whether it can be read only once. */
  isStream?: boolean;
  /** Whether it comes from someone who may be slow. */
  mayStall?: boolean;
  mediaType?: string;
}

const STEP = 256 << 10;

export function bodyOf(source: Source, password: string | null | undefined): Body {
  const files = (Array.isArray(source) ? source : [source]).map(fileOf);
  const [first] = files;
  if (!first) throw new GloveboxError('usage', 'the list of files is empty');
  if (files.length === 1 && password == null) return first;
  // A header could not hold every password.
  const parts = files.map((file): [string, Body] => ['file', file]);
  if (password != null) parts.unshift(['password', { content: Buffer.from(password) }]);
  const boundary = randomUUID();
  return {
    content: () => form(parts, boundary),
    isStream: files.some((file) => file.isStream),
    mayStall: files.some((file) => file.mayStall),
    mediaType: `multipart/form-data; boundary=${boundary}`,
  };
}

/** Lets go of what a failed call has not read. A request is read to its end, so that its client gets the answer. */
export function discard(source: Source): void {
  for (const one of [source].flat()) {
    if (one instanceof IncomingMessage && one.method) one.removeAllListeners('readable').resume();
    else if (one instanceof Readable) one.destroy();
  }
}

async function* form(parts: [string, Body][], boundary: string): AsyncIterable<Uint8Array> {
  for (const [name, { content }] of parts) {
    yield Buffer.from(`--${boundary}\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n`);
    yield* typeof content === 'function' ? content() : [content];
    yield Buffer.from('\r\n');
  }
  yield Buffer.from(`--${boundary}--\r\n`);
}

function fileOf(source: unknown): Body {
  if (isUint8Array(source)) return { content: source };
  if (isAnyArrayBuffer(source)) return { content: new Uint8Array(source) };
  if (typeof source === 'string' || source instanceof URL) return { content: () => readPath(source) };
  if (source instanceof Blob) return { content: () => source.stream() as AsyncIterable<Uint8Array> };
  if (typeof source === 'object' && source !== null) {
    if ('fd' in source && 'createReadStream' in source) return { content: () => readWhole(source as FileHandle) };
    if (source instanceof Readable) {
      // An error that comes before we read would end the process. Reading gives it again.
      source.on('error', () => undefined);
      const content = (): AsyncIterable<Uint8Array> => checked(source.iterator({ destroyOnReturn: false }));
      return { content, isStream: true, mayStall: !(source instanceof ReadStream) };
    }
    if (Symbol.asyncIterator in source) {
      return { content: () => checked(source as AsyncIterable<unknown>), isStream: true, mayStall: true };
    }
  }
  const found = source === null ? 'null' : typeof source;
  throw new GloveboxError('usage', `an upload is bytes, a path, a file or a stream, and not ${found}`);
}

async function* checked(stream: AsyncIterable<unknown>): AsyncIterable<Uint8Array> {
  for await (const chunk of stream) {
    if (!isUint8Array(chunk)) {
      throw new GloveboxError('usage', `the upload gave a ${typeof chunk} and not bytes: give its stream no encoding`);
    }
    yield chunk;
  }
}

async function* readPath(path: string | URL): AsyncIterable<Uint8Array> {
  try {
    yield* createReadStream(path, { highWaterMark: STEP }) as AsyncIterable<Buffer>;
  } catch (cause) {
    const why = (cause as NodeJS.ErrnoException).code ?? 'it failed';
    throw new GloveboxError('io', `cannot read ${JSON.stringify(String(path).slice(0, 200))}: ${why}`, { cause });
  }
}

/** From its start, wherever it stands. It stays open. */
async function* readWhole(file: FileHandle): AsyncIterable<Uint8Array> {
  for (let position = 0; ; ) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(STEP), 0, STEP, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}
