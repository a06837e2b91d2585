import { CoppiceError } from '../common/errors.js';
import type { Request } from './loop.js';
import type { QueryOptions } from './options.js';

export type PartitionsOptions = QueryOptions;

export interface TablePartitions {
  readonly table: string;
}

export function partitionsOf(
  table: string,
  _options: PartitionsOptions,
  _requestFor: (sql: string) => Request,
): Promise<TablePartitions> {
  throw new CoppiceError('unsupported', `Listing the partitions of "${table}" is not supported`);
}
