/** Coppice puts what a user has named into SQL of its own. An error must not quote that, as the user never wrote it. */
import { CoppiceError, errorAt } from '../common/errors.js';

/** `ending` is the user's text at the end of `sql`, if any. An error in that is shown in it alone. */
export function withoutOwnSql(error: unknown, sql: string, ending = ''): unknown {
  if (!(error instanceof CoppiceError && error.position)) return error;
  const { code, message, position } = error;
  const excerpt = errorAt(code, '', { source: sql, offset: position.offset }).message;
  // It may be in another text, such as a view's.
  if (!message.endsWith(excerpt)) return error;
  const reason = message.slice(0, -excerpt.length);
  const offset = position.offset - (sql.length - ending.length);
  return ending !== '' && offset >= 0
    ? errorAt(code, reason, { source: ending, offset })
    : new CoppiceError(code, reason);
}
