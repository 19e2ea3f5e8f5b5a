// Options as the service's parameters and flags, and its messages in their terms.

import { GloveboxError } from './error.js';
import { OPTIONS, SETTINGS, type Settings } from './types.js';

export type Operation = Exclude<keyof typeof OPTIONS, 'variant'>;

export const camelCase = (name: string): string => name.replace(/[-_](.)/g, (_, next: string) => next.toUpperCase());

function given(options: object, known: readonly string[], what: string): [string, unknown][] {
  const pairs: [string, unknown][] = [];
  for (const [name, value] of Object.entries(options)) {
    if (!known.includes(name)) {
      throw new GloveboxError('usage', `no ${what} is called ${JSON.stringify(name)}; there are ${known.join(', ')}`);
    }
    if (value != null) pairs.push([name.replace(/[A-Z]/g, (next) => `-${next.toLowerCase()}`), value]);
  }
  return pairs;
}

function variant(name: string, options: object): string {
  // These would be read as the start of another option.
  if (name.includes(':')) throw new GloveboxError('usage', `invalid name ${JSON.stringify(name)} for a variant`);
  const pairs = given(options, OPTIONS.variant, 'option of a variant').map(([option, value]) => {
    if (/,\s*\p{Alphabetic}/u.test(String(value))) {
      throw new GloveboxError('usage', `invalid value ${JSON.stringify(value)} for \`${camelCase(option)}\``);
    }
    return `${option}=${String(value)}`;
  });
  return `${name}:${pairs.join(',')}`;
}

export function query(operation: Operation, options: object): URLSearchParams {
  const found = new URLSearchParams();
  for (const [name, value] of given(options, OPTIONS[operation], `option of ${operation}`)) {
    if (name === 'variants') {
      for (const each of Object.entries(value as Record<string, object>)) found.append('variant', variant(...each));
    } else if (name !== 'password') {
      found.append(name, String(value));
    }
  }
  return found;
}

export function flags({ watermarks = {}, fontDirs, ...others }: Settings): string[] {
  return [
    ...given(others, SETTINGS, 'setting').map(([name, value]) => `--${name}=${String(value)}`),
    ...Object.entries(watermarks).map(([name, file]) => `--watermark=${name}=${file}`),
    ...(fontDirs?.length === 0 ? ['--no-fonts'] : (fontDirs ?? []).map((folder) => `--font-dir=${folder}`)),
  ];
}

/** What follows "value" is the user's own text. */
export function inOurTerms(message: string): string {
  const known: readonly string[] = [...OPTIONS.convert, ...SETTINGS];
  return message.replace(/(?<!value )`([a-z_-]+)`/g, (quoted, name: string) =>
    known.includes(camelCase(name)) ? `\`${camelCase(name)}\`` : quoted,
  );
}
