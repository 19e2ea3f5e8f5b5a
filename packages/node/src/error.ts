import type { ErrorKind } from './types.js';

const BRAND = Symbol.for('glovebox.error');
const TRANSIENT: readonly ErrorKind[] = ['sandbox', 'io', 'busy', 'cancelled', 'interrupted'];

/** Any error of glovebox's. `kind` tells them apart. */
export class GloveboxError extends Error {
  override name = 'GloveboxError';
  readonly kind: ErrorKind;
  /** Whether the fault is the machine's and not the file's, so that the same call may yet succeed. */
  readonly transient: boolean;
  /** What a refused file seems to be, such as `zip` or `html`. */
  readonly seems: string | undefined;

  constructor(kind: ErrorKind, message: string, more: { cause?: unknown; seems?: string | undefined } = {}) {
    super(message, more);
    this.kind = kind;
    this.transient = TRANSIENT.includes(kind);
    this.seems = more.seems;
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Holds for the errors of this module's earlier self, after a hot reload. */
  static override [Symbol.hasInstance](value: unknown): value is GloveboxError {
    return typeof value === 'object' && value !== null && BRAND in value;
  }
}

/** Has the name that Node's own functions give it. */
export function aborted(signal: AbortSignal): GloveboxError {
  const error = new GloveboxError('cancelled', 'the call was aborted', { cause: signal.reason });
  error.name = 'AbortError';
  return error;
}
