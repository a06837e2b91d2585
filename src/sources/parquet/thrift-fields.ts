/** The ids that `parquet.thrift` gives to the fields that are read or changed without hyparquet. */
export const FILE = { version: 1, schema: 2, rowCount: 3, rowGroups: 4, columnOrders: 7 } as const;
export const ELEMENT = { type: 1, repetition: 3, name: 4, childCount: 5 } as const;
export const ROW_GROUP = { columns: 1, bytes: 2, rowCount: 3 } as const;
export const CHUNK = { filePath: 1, fileOffset: 2, metadata: 3, crypto: 8 } as const;
export const COLUMN = {
  type: 1,
  encodings: 2,
  path: 3,
  codec: 4,
  valueCount: 5,
  uncompressedBytes: 6,
  compressedBytes: 7,
  dataPage: 9,
  indexPage: 10,
  dictionaryPage: 11,
  statistics: 12,
  bloomFilter: 14,
  bloomFilterBytes: 15,
} as const;
export const STATISTICS = { nanCount: 9 } as const;
export const PAGE = { type: 1, uncompressedBytes: 2, compressedBytes: 3, data: 5 } as const;
export const DATA_PAGE = { valueCount: 1, encoding: 2, definitionEncoding: 3, repetitionEncoding: 4 } as const;
