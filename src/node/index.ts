export { CoppiceError } from '../common/errors.js';
export type { Progress } from './lake/lake-index.js';
export type { LakeTable } from './lake/lakes.js';
export type { RelationDescription } from './relations.js';
export type { JsonValue, QueryResult, Row, RowValue } from './result.js';
export type { Freshness, QueryOptions, SessionOptions } from './session-options.js';
export { type AnalyzeOptions, connect, type Profile, type Cursor, type SavedResult, type Session } from './session.js';
export type { Verification } from './verify.js';
