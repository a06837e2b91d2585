/**
 * General decorrelation, after Neumann and Kemper, "Unnesting Arbitrary Queries". The subquery is evaluated once for
 * the domain, the distinct outer values that it reads, and then joined back on them. The dependent join with the
 * domain is pushed down, operator by operator, until nothing below it is correlated.
 */
import { at, zip } from '../../common/collections.js';
import { call, callWith, comparison, literal, notDistinct } from '../../expr/build.js';
import type { Column, ColumnFactory, Expr, SortKey } from '../../expr/expr.js';
import { substitute } from '../../expr/traverse.js';
import { logicalDependentJoin } from '../../pattern/patterns.js';
import { distinct, extend, filter, join, passThrough, project, sort, withRowCounter } from '../../plan/build.js';
import { copyPlan, shareRows } from '../../plan/copy.js';
import type { Aggregate, DependentJoin, Join, Limit, Plan, SetOperation, TopN, Values } from '../../plan/operators.js';
import { dependsOn, outerColumnsOf, outputOf } from '../../plan/properties.js';
import { isCheapToRepeat } from '../../plan/repeatable.js';
import { childrenOf, mapExpressions } from '../../plan/traverse.js';
import { BIGINT } from '../../types/type.js';
import { unordered } from '../needless.js';
import { withEmptyGroups } from './pull-up.js';

/** A plan's rows for all outer values at once, and the columns that say to which each row belongs. */
interface Unnested {
  readonly plan: Plan;
  readonly domain: readonly Column[];
}

export const decorrelateSubquery = logicalDependentJoin()
  .when(({ left, right }) => dependsOn(right, left) && canUnnest(right, left))
  .thenApply(({ root, columns }) => {
    const outer = [...outerColumnsOf(root.right)].filter((column) => outputOf(root.left).has(column));
    const source = smallestSource(root.left, outer);
    if (isCheapToRepeat(source)) return joinBack(root, root.left, outer, source, columns);

    // The domain must hold exactly the values that the join will see, so both read one evaluation.
    return shareRows({ name: 'outer_rows' }, root.left, columns, (rows) => joinBack(root, rows, outer, rows, columns));
  })
  .toRule('DecorrelateSubquery');

function joinBack(
  root: DependentJoin,
  left: Plan,
  outer: readonly Column[],
  source: Plan,
  columns: ColumnFactory,
): Join {
  const { plan, domain } = new Unnester(root.left, outer, distinct(outer, unordered(source)), columns).unnest(
    root.right,
  );
  return {
    ...root,
    kind: 'Join',
    left,
    right: unordered(plan),
    conjuncts: [...sameValues(outer, domain), ...root.conjuncts],
  };
}

/** The part of a plan that decides which values some columns take. Earlier subqueries only add columns to it. */
function smallestSource(plan: Plan, columns: readonly Column[]): Plan {
  const keepsAllRows =
    plan.kind === 'Join'
      ? ['left', 'mark', 'single'].includes(plan.type)
      : ['Project', 'Subplan', 'Window', 'Sort'].includes(plan.kind);
  const [input] = childrenOf(plan);
  return keepsAllRows && input && columns.every((column) => outputOf(input).has(column))
    ? smallestSource(input, columns)
    : plan;
}

function sameValues(left: readonly Column[], right: readonly Column[]): Expr[] {
  return zip(left, right).map(([a, b]) => notDistinct(a, b));
}

/** What cannot be unnested stays a dependent join, which the engine evaluates. */
function canUnnest(plan: Plan, outer: Plan): boolean {
  if (!dependsOn(plan, outer)) return true;
  if (['TableFunction', 'RecursiveCte', 'CteProducer', 'AsofJoin', 'DependentJoin', 'Sample'].includes(plan.kind))
    return false;
  if (plan.kind === 'Aggregate' && plan.groupingSets?.some((set) => set.length === 0)) return false;
  if (plan.kind === 'Limit' && plan.input.kind !== 'Sort' && hasOrder(plan.input)) return false;
  return childrenOf(plan).every((child) => canUnnest(child, outer));
}

function hasOrder(plan: Plan): boolean {
  return plan.kind === 'Sort' || plan.kind === 'TopN' || (plan.kind !== 'Aggregate' && childrenOf(plan).some(hasOrder));
}

class Unnester {
  constructor(
    private readonly outerPlan: Plan,
    private readonly outer: readonly Column[],
    private readonly domainPlan: Plan,
    private readonly columns: ColumnFactory,
  ) {}

  unnest(plan: Plan): Unnested {
    if (!dependsOn(plan, this.outerPlan)) {
      const { plan: values, domain } = this.freshDomain();
      return { plan: join('inner', values, plan), domain };
    }
    switch (plan.kind) {
      case 'Values':
        return this.unnestValues(plan);
      case 'Aggregate':
        return this.unnestAggregate(plan);
      case 'Limit':
        return plan.input.kind === 'Sort'
          ? this.unnestLimit(plan, plan.input.keys, plan.input.input)
          : this.unnestLimit(plan, [], plan.input);
      case 'TopN':
        return this.unnestLimit(plan, plan.keys, plan.input);
      case 'Join':
        return this.unnestJoin(plan);
      case 'SetOperation':
        return this.unnestSetOperation(plan);
      case 'Sequence': {
        const { plan: body, domain } = this.unnest(plan.body);
        return { plan: { ...plan, body }, domain };
      }
      default:
        return this.unnestUnary(plan);
    }
  }

  private freshDomain(): Unnested {
    const { plan, columnFor } = copyPlan(this.domainPlan, this.columns);
    return { plan, domain: this.outer.map(columnFor) };
  }

  /** Makes an operator read the domain's columns in place of the outer ones. */
  private over(domain: readonly Column[], plan: Plan): Unnested {
    const replacements = new Map(zip(this.outer, domain));
    return { plan: mapExpressions(plan, (expr) => substitute(expr, replacements)), domain };
  }

  private unnestUnary(plan: Plan): Unnested {
    const { plan: input, domain } = this.unnest(at(childrenOf(plan), 0));
    switch (plan.kind) {
      case 'Project':
        return this.over(domain, project([...plan.assignments, ...passThrough(domain)], input));
      case 'Generate':
        return this.over(domain, { ...plan, keep: [...plan.keep, ...domain], input });
      case 'Window': {
        const windows = plan.windows.map(({ column, call }) => ({
          column,
          call: { ...call, over: { ...call.over, partitionBy: [...domain, ...call.over.partitionBy] } },
        }));
        return this.over(domain, { ...plan, windows, input });
      }
      default:
        return this.over(domain, 'input' in plan ? { ...plan, input } : plan);
    }
  }

  private unnestValues(values: Values): Unnested {
    const { plan, domain } = this.freshDomain();
    const lists = values.columns.map((column, i) => ({
      column,
      expr: callWith(
        'list_value',
        values.rows.map((row) => at(row, i)),
      ),
    }));
    return this.over(domain, { kind: 'Generate', keep: domain, lists, outer: false, input: plan });
  }

  private unnestAggregate(aggregate: Aggregate): Unnested {
    const { plan: input, domain } = this.unnest(aggregate.input);
    const groupingSets = aggregate.groupingSets?.map((set) => [...domain, ...set]);
    const grouped: Aggregate = { ...aggregate, keys: [...domain, ...aggregate.keys], groupingSets, input };
    if (aggregate.keys.length > 0) return this.over(domain, grouped);
    const all = this.freshDomain();
    const leftJoin = (groups: Plan): Plan =>
      join('left', all.plan, this.over(domain, groups).plan, sameValues(all.domain, domain));
    return { plan: withEmptyGroups(grouped, this.columns, leftJoin), domain: all.domain };
  }

  /** A limit for each outer value is a filter on the row's number within that value. */
  private unnestLimit({ count, offset }: Limit | TopN, orderBy: readonly SortKey[], rows: Plan): Unnested {
    const { plan: input, domain } = this.unnest(rows);
    const [number, numbered] = withRowCounter('row_number', { partitionBy: domain, orderBy }, input, this.columns);
    const bounds = [
      ...(offset > 0n ? [comparison('>', number, literal(offset, BIGINT))] : []),
      ...(count !== undefined && count + offset <= BIGINT.max
        ? [comparison('<=', number, literal(count + offset, BIGINT))]
        : []),
    ];
    const order = orderBy.length > 0 ? [{ expr: number, descending: false, nullsFirst: false }] : [];
    return { plan: sort(order, filter(bounds, this.over(domain, numbered).plan)), domain };
  }

  /** A side gets the domain if it is correlated, or if the join keeps its unmatched rows. */
  private unnestJoin(plan: Join): Unnested {
    const { type } = plan;
    const needsRight = dependsOn(plan.right, this.outerPlan) || type === 'right' || type === 'full';
    const needsLeft = dependsOn(plan.left, this.outerPlan) || !needsRight || (type !== 'inner' && type !== 'right');
    const left = needsLeft ? this.unnest(plan.left) : undefined;
    const right = needsRight ? this.unnest(plan.right) : undefined;
    const conjuncts = [...(left && right ? sameValues(left.domain, right.domain) : []), ...plan.conjuncts];
    const domain = (type === 'right' ? right : (left ?? right))?.domain ?? [];
    const joined = this.over(domain, {
      ...plan,
      conjuncts,
      left: left?.plan ?? plan.left,
      right: right?.plan ?? plan.right,
    });
    if (type !== 'full' || !right) return joined;
    const merged = zip(domain, right.domain).map(([a, b]) => ({
      column: this.columns.fresh(a.name, a.type),
      expr: call('coalesce', a, b),
    }));
    return { plan: extend(merged, joined.plan), domain: merged.map(({ column }) => column) };
  }

  private unnestSetOperation(operation: SetOperation): Unnested {
    const domain = this.outer.map(({ name, type }) => this.columns.fresh(name, type));
    const branches = operation.branches.map((branch) => {
      const unnested = this.unnest(branch.plan);
      return { plan: unnested.plan, columns: [...branch.columns, ...unnested.domain] };
    });
    return { plan: { ...operation, branches, columns: [...operation.columns, ...domain] }, domain };
  }
}
