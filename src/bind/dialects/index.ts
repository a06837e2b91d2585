/** Doris and Spark SQL, mapped onto DuckDB's meaning. What is not mapped is refused. */
import { errorAt } from '../../common/errors.js';
import { didYouMean } from '../../common/names.js';
import type { Expr } from '../../expr/expr.js';
import type * as ast from '../../syntax/ast.js';
import { bindCall } from '../call.js';
import { type Context, unsupported } from '../context.js';
import { bindExpr } from '../expression.js';
import { expandShorthand } from '../macro.js';
import { DORIS } from './doris.js';
import { SAME } from './mapping.js';
import { type Foreign, Site } from './site.js';
import { SPARK } from './spark.js';

export { comparedInDialect } from './comparisons.js';
export { castInDialect } from './type-names.js';

export function bindInDialect(dialect: Foreign, written: ast.Call, context: Context): Expr {
  const { name, args, at } = written;
  const mappings = dialect === 'doris' ? DORIS : SPARK;
  const mapping = mappings.get(`${name}/${args.length}`) ?? mappings.get(name);
  if (mapping === undefined) {
    const call = `${name} with ${args.length} argument${args.length === 1 ? '' : 's'} in the ${dialect} dialect`;
    const suggestion = didYouMean(name, context.env.definitions.functions.keys());
    if (suggestion) throw errorAt('unsupported', `${call} is not supported.${suggestion}`, at);
    unsupported(at, call);
  }
  if (mapping === SAME) return bindCall({ ...written, dialect: undefined }, context);
  const site = new Site(dialect, at, context);
  if (typeof mapping === 'object') {
    if ('rewrite' in mapping) return bindCall({ ...mapping.rewrite(written), dialect: undefined }, context);
    return site.sql(mapping.finish ?? '_1', expandShorthand(mapping.aggregate, written, context));
  }
  if (written.distinct || written.filter || written.orderBy || written.over)
    unsupported(at, `DISTINCT, FILTER, ORDER BY or OVER on ${name}`);
  const bound = args.map((arg) => bindExpr(arg, context));
  return typeof mapping === 'string' ? site.sql(mapping, ...bound) : mapping(bound, site);
}
