import { type TableColumn, tableColumn } from '../catalog/table.js';
import { sameName } from '../common/names.js';
import { VARCHAR } from '../types/type.js';

export const FILE_NAME = 'filename';

/** The virtual column for a lake of these columns, unless one of them has its name. */
export function fileNameColumnAfter(columns: readonly TableColumn[]): TableColumn | undefined {
  if (columns.some(({ name }) => sameName(name, FILE_NAME))) return undefined;
  return { ...tableColumn(columns.length, FILE_NAME, VARCHAR, true), isFileName: true };
}
