import type { Table } from './table.js';

/** A table keeps only that its keys are unique. The first that holds no NULL serves as well as the one that was declared primary. */
export function primaryKeyOf({ keys }: Table): Table['keys'][number] | undefined {
  return keys.find((key) => key.every(({ nullable }) => !nullable));
}
