import type { DuckDbOptions } from './duckdb.js';
import type { Engine } from './engine.js';

export type EngineOptions = Omit<DuckDbOptions, 'timeZone'>;

/** An engine is slow to load, and a session that only plans does without one. */
export async function openEngine(options: EngineOptions & { readonly timeZone: string }): Promise<Engine> {
  const { DuckDbEngine } = await import('./duckdb.js');
  return DuckDbEngine.open(options);
}
