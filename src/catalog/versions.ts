/** The versions of a table whose format keeps its history. */

/** What `AT (..)` asks for. */
export type TimeTravel =
  /** A Delta version, or the id of an Iceberg snapshot. */
  | { readonly kind: 'version'; readonly version: bigint }
  /** An Iceberg tag or branch. */
  | { readonly kind: 'reference'; readonly name: string }
  /** The version that was current then, in microseconds since 1970 in UTC. */
  | { readonly kind: 'timestamp'; readonly micros: bigint };

/** One version of an Iceberg or Delta table. */
export interface VersionDescription {
  /** What `AT (VERSION => ..)` takes. */
  readonly version: bigint;
  /** When it was written. */
  readonly committedAt: Date;
  /** In the format's own words, such as `append` or `MERGE`. */
  readonly operation?: string;
  /** The tags and branches that name it. */
  readonly references: readonly string[];
  /** Whether a query without `AT` reads it. */
  readonly isCurrent: boolean;
}
