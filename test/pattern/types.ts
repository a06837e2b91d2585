// Compiled, never run: each `@ts-expect-error` is a line that must not compile.
import {
  type Action,
  any,
  type Batch,
  Catalog,
  filter,
  innerLogicalJoin,
  type Join,
  logicalFilter,
  logicalJoin,
  logicalScan,
  type Plan,
  Planner,
  type PlannerContext,
  type Rule,
  type Scan,
} from '../../src/index.js';
import { connect, type Session } from '../../src/node/index.js';

logicalJoin(logicalJoin(), any()).thenApply(({ root }) => {
  const grandchild: Plan = root.left.left;
  // @ts-expect-error `any()` may match an operator that has no left side.
  return root.right.left ?? grandchild;
});

logicalFilter(logicalJoin(logicalScan(), logicalFilter(logicalScan()))).thenApply(({ root }) => {
  const scans: Scan[] = [root.input.left, root.input.right.input];
  // @ts-expect-error A scan has no input.
  return root.input.left.input ?? scans[0];
});

innerLogicalJoin().thenApply(({ root }) => {
  const type: 'inner' = root.type;
  return { ...root, type, left: root.right, right: root.left };
});

any()
  .when((plan): plan is Join => plan.kind === 'Join')
  .thenApply(({ root }) => root.left);

any()
  .when((plan) => plan.kind.length > 0)
  // @ts-expect-error A predicate that is no type guard narrows nothing.
  .thenApply(({ root }) => root.left);

// @ts-expect-error A child's type cannot be claimed without the pattern that checks it.
logicalJoin<Scan, Scan>();

// @ts-expect-error A join has two children.
logicalJoin(any());

// @ts-expect-error An action returns a plan or nothing.
logicalScan().thenApply(({ root }) => root.table);

interface Asker {
  readonly role: string;
}

const byRole: Rule<Asker> = logicalScan()
  .thenApply<Asker>(({ root, context, parseExpression }) =>
    filter([parseExpression('role = $1', root, [context.role])], root),
  )
  .toRule('ByRole', { promise: undefined });
const anyContext = logicalScan()
  .thenApply(() => undefined)
  .toRule('AnyContext');
export const roles: Batch<Asker> = { name: 'Roles', rules: [byRole, anyContext], order: 'bottom-up', repeat: 'once' };
export const erased: [Rule, Batch] = [byRole, roles];

// @ts-expect-error A rule for one context is none for another.
export const other: Rule<{ tenant: number }> = byRole;

// @ts-expect-error Without a type, the context is unknown.
logicalScan().thenApply(({ root, context }) => (context.role ? root : undefined));

// As programs were written before there was a context.
export function byHand(plan: Plan, { catalog, options, columns }: PlannerContext): Plan | undefined {
  const made: PlannerContext = { catalog, options, columns };
  const rule: Rule = { name: 'ByHand', promise: 'rewrite', pattern: any(), transform: (root) => root };
  return rule.transform(plan, made) ?? byRole.transform(plan, { catalog, options, columns });
}

const released: Action<Scan> = ({ root }) => root;
logicalScan().thenApply(released);
logicalScan().thenApply<Asker>(released);
logicalScan().thenApply(({ root, catalog, options, columns }) => released({ root, catalog, options, columns }));
export const calling = (root: Scan, context: PlannerContext): Plan | undefined => released({ ...context, root });

const planner = new Planner(Catalog.fromDdl(''), { rules: [roles] });
export const mixed = new Planner<Asker>(Catalog.fromDdl(''), { rules: [roles, anyContext] });
planner.plan('SELECT 1', { context: { role: 'admin' } });
export const anyPlanner: Planner = planner;
// @ts-expect-error The planner takes its context's type from its rules.
planner.plan('SELECT 1', { context: { role: 1 } });
// @ts-expect-error So does a prepared query.
planner.prepare('SELECT 1').plan({ context: 'admin' });

const session = await connect({ rules: [byRole] });
export const anySession: Session = session;
await session.query('SELECT 1', { context: { role: 'admin' } });
// @ts-expect-error And a session.
await session.query('SELECT 1', { context: {} });
