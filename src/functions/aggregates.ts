import { isNumeric, MAX_DECIMAL_WIDTH, widthOf } from '../types/type.js';
import type { AggregateBehaviour, Argument, Behaviour } from './definition.js';
import { each } from './scalar/traits.js';

type Entry = Behaviour & AggregateBehaviour;

/** Sums are kept in 128 bits, which only values of nearly that width can overflow. */
function cannotOverflow(args: readonly Argument[]): boolean {
  return args.every(({ type }) => isNumeric(type) && widthOf(type) < MAX_DECIMAL_WIDTH - 10);
}

/**
 * Aggregate and window functions. For an aggregate, `notNull: 'if-all'` speaks of a group that has a row.
 * One that is not listed may depend on the order of its rows, may fail, and is NULL for no rows.
 */
export const AGGREGATE_BEHAVIOURS: Readonly<Record<string, Entry>> = {
  ...each<Entry>('count regr_count', { ignoresOrder: true, infallible: true, zeroWhenEmpty: true, notNull: 'always' }),
  ...each<Entry>('approx_count_distinct entropy', { ignoresOrder: true, zeroWhenEmpty: true }),
  ...each<Entry>('min max bool_and bool_or', {
    ignoresOrder: true,
    ignoresDuplicates: true,
    infallible: true,
    notNull: 'if-all',
  }),
  ...each<Entry>('sum avg', { ignoresOrder: true, infallible: cannotOverflow, notNull: 'if-all' }),
  ...each<Entry>('bit_and bit_or', { ignoresOrder: true, ignoresDuplicates: true }),
  ...each<Entry>('count_if grouping', { ignoresOrder: true, infallible: true }),
  ...each<Entry>(
    `bit_xor corr covar_pop covar_samp histogram mad median product quantile_cont quantile_disc stddev_pop stddev_samp
     var_pop var_samp`,
    { ignoresOrder: true },
  ),
  ...each<Entry>('any_value first last list', { infallible: true }),
  ...each<Entry>('rank dense_rank percent_rank cume_dist', { ignoresOrder: true, infallible: true, notNull: 'always' }),
  row_number: { infallible: true, notNull: 'always' },
};
