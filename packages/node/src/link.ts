// A process's connections to its child or its service.

import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import { availableParallelism } from 'node:os';

import type { Body } from './body.js';
import { aborted, GloveboxError } from './error.js';
import { inOurTerms } from './options.js';
import type { ErrorKind } from './types.js';

export interface Service {
  address(): Promise<RequestOptions>;
  /** Told when nothing listens at an address that it gave. */
  unreachable?(address: RequestOptions): void;
  /** Told when a connection ended before its answer. */
  brokeOff?(): Promise<void>;
  close?(): Promise<void>;
}

/** Further calls wait here, so that a thousand at once do not overflow the service's queue. */
const AT_ONCE = Math.min(Math.max(32, 2 * availableParallelism()), 256);
/** Other failures to connect, such as a lack of descriptors, say nothing of the service. */
const GONE: unknown[] = ['ECONNREFUSED', 'ECONNRESET', 'ENOENT'];
/** What a proxy in front of a service means by a status. */
const PROXY_KINDS: Record<number, ErrorKind> = {
  401: 'usage',
  403: 'usage',
  404: 'usage',
  413: 'limit',
  429: 'busy',
  503: 'busy',
};

/** A failure of the connection's, and not of the job's or the upload's. */
class Lost extends Error {
  constructor(
    readonly wasConnected: boolean,
    cause: Error,
  ) {
    super(cause.message, { cause });
  }
}

export class Link {
  readonly #service: Service;
  #agent: http.Agent | undefined;
  #freshAgent: http.Agent | undefined;
  #calls = 0;
  #isRetired = false;

  constructor(service: Service) {
    this.#service = service;
  }

  async post(target: string, body: Body, signal: AbortSignal | undefined): Promise<Buffer<ArrayBuffer>> {
    this.#calls += 1;
    try {
      return await this.#persist(target, body, signal);
    } finally {
      this.#calls -= 1;
      if (this.#isRetired) this.retire();
    }
  }

  /** Closes once no call is running. */
  retire(): void {
    this.#isRetired = true;
    if (this.#calls === 0) void this.close();
  }

  async close(): Promise<void> {
    this.#isRetired = true;
    await this.#service.close?.();
    this.#agent?.destroy();
  }

  /** An idle connection may have been closed, and the child killed. Each of the two is worth one more try. */
  async #persist(target: string, body: Body, signal: AbortSignal | undefined): Promise<Buffer<ArrayBuffer>> {
    const losses = new Set<boolean>();
    for (;;) {
      if (signal?.aborted) throw aborted(signal);
      const address = await this.#service.address();
      const client = address.protocol === 'https:' ? https : http;
      this.#agent ??= new client.Agent({ keepAlive: true, maxSockets: AT_ONCE });
      this.#freshAgent ??= new client.Agent({ maxSockets: AT_ONCE });
      // A stream has a new connection, so that it is not spent on a dead one.
      const agent = body.isStream || losses.has(true) ? this.#freshAgent : this.#agent;
      const type = { 'content-type': body.mediaType ?? 'application/octet-stream' };
      const request = client.request({
        ...address,
        method: 'POST',
        path: (address.path ?? '') + target,
        headers: { ...(address.headers as http.OutgoingHttpHeaders), ...type },
        // A slow sender must hold up nobody else.
        agent: body.mayStall ? false : agent,
      });
      try {
        return await exchange(request, body, signal);
      } catch (error) {
        if (!(error instanceof Lost)) throw error;
        const { code } = error.cause as NodeJS.ErrnoException;
        if (!error.wasConnected && GONE.includes(code)) this.#service.unreachable?.(address);
        if (losses.has(error.wasConnected) || (error.wasConnected && body.isStream)) throw inWords(error);
        losses.add(error.wasConnected);
        if (error.wasConnected) await this.#service.brokeOff?.();
      }
    }
  }
}

function inWords({ wasConnected, message, cause }: Lost): GloveboxError {
  return wasConnected
    ? new GloveboxError('interrupted', `the service broke off: ${message}`, { cause })
    : new GloveboxError('io', `cannot reach the service: ${message}`, { cause });
}

/** To destroy a request closes its connection, and that ends its job. */
async function exchange(request: ClientRequest, { content }: Body, signal?: AbortSignal): Promise<Buffer<ArrayBuffer>> {
  let abort = (): void => undefined;
  try {
    return await new Promise((resolve, reject) => {
      let wasConnected = false;
      const lose = (why: Error): void => reject(new Lost(wasConnected, why));
      const begin = (): void => {
        wasConnected = true;
        if (typeof content === 'function') send(request, content()).catch(reject);
        else request.end(content);
      };
      request.on('socket', (socket) => {
        if (request.reusedSocket || !socket.connecting) begin();
        else socket.once('encrypted' in socket ? 'secureConnect' : 'connect', begin);
      });
      request.on('error', lose);
      request.on('timeout', () => reject(new GloveboxError('io', 'the service does not answer')));
      request.on('response', (response) => {
        const chunks: Buffer[] = [];
        response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', lose);
        response.on('end', () => {
          // Any web server can say 200.
          if (response.statusCode === 200 && response.headers['glovebox-layers']) resolve(Buffer.concat(chunks));
          else reject(failure(response, Buffer.concat(chunks)));
        });
      });
      if (signal) {
        abort = () => reject(aborted(signal));
        if (signal.aborted) abort();
        signal.addEventListener('abort', abort);
      }
    });
  } catch (error) {
    request.destroy();
    throw error;
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}

async function send(request: ClientRequest, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  let resume = (): void => undefined;
  request.on('drain', () => resume()).on('close', () => resume());
  for await (const chunk of chunks) {
    if (request.destroyed) return;
    if (!request.write(chunk)) await new Promise<void>((resolve) => (resume = resolve));
  }
  request.end();
}

function failure({ statusCode = 0, headers }: IncomingMessage, body: Buffer): GloveboxError {
  try {
    const { kind, detail, seems } = JSON.parse(body.toString()) as { kind?: ErrorKind; detail: string; seems?: string };
    if (kind && headers['content-type'] === 'application/problem+json') {
      return new GloveboxError(kind, inOurTerms(detail), { seems });
    }
  } catch {
    // It is no problem document of ours.
  }
  const message = `something other than glovebox answered, with status ${String(statusCode)}`;
  return new GloveboxError(PROXY_KINDS[statusCode] ?? 'io', message);
}
