// A service that runs elsewhere.

import type { RequestOptions } from 'node:http';
import { urlToHttpOptions } from 'node:url';

import { GloveboxError } from './error.js';
import type { Service } from './link.js';

/** Longer than the longest job by the service's defaults, with a wait in its queue. */
const SILENCE_MS = 900_000;

export function remote(url: string | URL, token: string | undefined): Service {
  const parsed = URL.canParse(String(url)) ? new URL(url) : undefined;
  if (!parsed || !['http:', 'https:'].includes(parsed.protocol) || parsed.username) {
    throw new GloveboxError('usage', "the service's URL must be like https://host:8080; a token goes in `token`");
  }
  if (token && /[^ -~]/.test(token.trim())) {
    throw new GloveboxError('usage', 'the token has a character that no header can hold');
  }
  const { protocol, hostname, port } = urlToHttpOptions(parsed);
  const headers = token ? { authorization: `Bearer ${token.trim()}` } : {};
  const path = parsed.pathname.replace(/\/$/, '');
  const address: RequestOptions = { protocol, hostname, port, path, headers, timeout: SILENCE_MS };
  return { address: () => Promise.resolve(address) };
}
