import type { Located } from '../../common/errors.js';
import type { Expr, Node, Query, TypeName } from '../ast.js';

export interface ColumnDefinition {
  readonly at: Located;
  readonly name: string;
  /** A generated column may leave its type to its expression. */
  readonly type?: TypeName;
  readonly generated?: Expr;
  readonly notNull: boolean;
  /** In lower case. A character set alone stands for its default collation. */
  readonly collation?: string;
}

export interface KeyDefinition {
  readonly at: Located;
  readonly primary: boolean;
  readonly columns: readonly string[];
}

export const MINVALUE = Symbol('MINVALUE');
export const MAXVALUE = Symbol('MAXVALUE');

/** One value of a partition's bound. A plain literal is kept as its text alone, as there can be millions. */
export type BoundValue = string | null | typeof MINVALUE | typeof MAXVALUE | Expr;
export type BoundTuple = readonly BoundValue[];

export type PartitionDefinition =
  | { readonly kind: 'range'; readonly name: string; readonly low?: BoundTuple; readonly high: BoundTuple }
  | { readonly kind: 'list'; readonly name: string; readonly tuples: readonly BoundTuple[] }
  | { readonly kind: 'default' | 'hash'; readonly name: string };

/** Partitions of equal length: Doris's `FROM .. TO .. INTERVAL`, StarRocks's `START .. END .. EVERY`. */
export interface PartitionSeries {
  readonly kind: 'series';
  readonly at: Located;
  readonly system: 'doris' | 'starrocks';
  readonly from: BoundTuple;
  readonly to: BoundTuple;
  readonly step: string;
  readonly unit?: string;
}

export interface PartitionClause {
  readonly at: Located;
  /** Whose rules place a row. `mysql` is told from `doris` only where the two differ, which is for text keys. */
  readonly system: 'doris' | 'mysql' | 'postgres';
  readonly method: 'range' | 'list' | 'hash';
  readonly keys: readonly { readonly expr: Expr; readonly collation?: string }[];
  readonly partitions: readonly (PartitionDefinition | PartitionSeries)[];
}

interface Create<Kind extends string> extends Node<Kind> {
  readonly name: readonly string[];
  readonly onConflict: 'fail' | 'replace' | 'ignore';
}

export interface CreateTable extends Create<'table'> {
  readonly columns: readonly ColumnDefinition[];
  readonly keys: readonly KeyDefinition[];
  readonly collation?: string;
  readonly partitionBy?: PartitionClause;
}

/** A view, or a table made by CREATE TABLE AS. */
export interface CreateFromQuery extends Create<'view' | 'tableAs'> {
  readonly columns: readonly string[];
  readonly query: Query;
  /** The whole statement as written. */
  readonly text: string;
}

export interface MacroOverload {
  readonly parameters: readonly { readonly name: string; readonly type?: TypeName; readonly fallback?: Expr }[];
  readonly body: Expr | Query;
}

export interface CreateMacro extends Create<'macro'> {
  readonly overloads: readonly MacroOverload[];
  /** The whole statement as written. */
  readonly text: string;
}

export interface CreateType extends Create<'type'> {
  readonly type: TypeName;
}

/** PostgreSQL declares each partition in a statement of its own. */
export interface AttachPartition extends Node<'attachPartition'> {
  readonly parent: readonly string[];
  readonly partition: PartitionDefinition;
}

export interface AddKey extends Node<'addKey'> {
  readonly table: readonly string[];
  readonly key: KeyDefinition;
}

export type Statement = CreateTable | CreateFromQuery | CreateMacro | CreateType | AttachPartition | AddKey;
