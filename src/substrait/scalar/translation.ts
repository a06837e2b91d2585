import type { SqlType } from '../../types/type.js';
import type { Term } from '../terms.js';

export interface Target {
  /** The consumer may ignore a function's options and refuse its keywords, so the plan must not lean on either. */
  readonly legacy: boolean;
  readonly timeZone: string | undefined;
}

export interface Site extends Target {
  /** DuckDB's name for the function, and the type that it gives. */
  readonly name: string;
  readonly type: SqlType;
}

/** Says one of our functions in standard ones, where its name or meaning differs from theirs. */
export type Translation = (args: readonly Term[], site: Site) => Term;
export type Translations = Readonly<Record<string, Translation>>;
