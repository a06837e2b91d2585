/** What a pool's child processes offer. Inputs, heads and batches are plain data, as they cross between processes. */

/** The head is sent at once, and the batches as the caller reads them. */
export interface Reply<Head = unknown, Batch = unknown> {
  readonly head: Head;
  readonly batches?: AsyncIterable<Batch> | Iterable<Batch>;
}

export type Method<Input, Head, Batch = never> = (input: Input, signal: AbortSignal) => Promise<Reply<Head, Batch>>;

/** Written as a method, whose input TypeScript lets each service narrow. */
export type AnyMethod = { method(input: unknown, signal: AbortSignal): Promise<Reply> }['method'];

export type Methods = Readonly<Record<string, AnyMethod>>;

export interface Service<M extends Methods = Methods> {
  readonly methods: M;
  close(): Promise<void>;
}

export type InputOf<F extends AnyMethod> = Parameters<F>[0];
export type HeadOf<F extends AnyMethod> = F extends Method<never, infer Head, unknown> ? Head : never;
export type BatchOf<F extends AnyMethod> = F extends Method<never, unknown, infer Batch> ? Batch : never;
