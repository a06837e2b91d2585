export type FileFormat = 'csv' | 'parquet';

export interface Destination {
  readonly path: string;
  readonly format: FileFormat;
  readonly labels: readonly string[];
}
