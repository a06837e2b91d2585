/**
 * A pattern for each operator. Each is a pair of overloads: with optional generic parameters, a caller could name
 * a child's type and leave out the pattern that checks it.
 */
import type * as op from '../plan/operators.js';
import { childrenOf } from '../plan/traverse.js';
import { Pattern } from './pattern.js';

type Plan = op.Plan;

interface Unaries<Input extends Plan> {
  Filter: op.Filter<Input>;
  Project: op.Project<Input>;
  Aggregate: op.Aggregate<Input>;
  Window: op.Window<Input>;
  Generate: op.Generate<Input>;
  Sort: op.Sort<Input>;
  Limit: op.Limit<Input>;
  Sample: op.Sample<Input>;
  Barrier: op.Barrier<Input>;
  TopN: op.TopN<Input>;
  CteProducer: op.CteProducer<Input>;
  Result: op.Result<Input>;
}

interface Binaries<Left extends Plan, Right extends Plan> {
  Join: op.Join<Left, Right>;
  DependentJoin: op.DependentJoin<Left, Right>;
  AsofJoin: op.AsofJoin<Left, Right>;
  Subplan: op.Subplan<Left, Right>;
}

export interface UnaryPattern<Kind extends keyof Unaries<Plan>> {
  (): Pattern<Unaries<Plan>[Kind]>;
  <Input extends Plan>(input: Pattern<Input>): Pattern<Unaries<Input>[Kind]>;
}

export interface BinaryPattern<Kind extends keyof Binaries<Plan, Plan>, Refinement = unknown> {
  (): Pattern<Binaries<Plan, Plan>[Kind] & Refinement>;
  <Left extends Plan, Right extends Plan>(
    left: Pattern<Left>,
    right: Pattern<Right>,
  ): Pattern<Binaries<Left, Right>[Kind] & Refinement>;
}

function operator<Root extends Plan>(
  kind: Plan['kind'],
  children: readonly Pattern<Plan>[],
  type?: op.JoinType,
): Pattern<Root> {
  const childrenMatch = (plan: Plan): boolean =>
    childrenOf(plan).every((child, i) => children[i]?.matches(child) ?? true);
  const matches = (plan: Plan): plan is Root =>
    plan.kind === kind &&
    (!type || ('type' in plan && plan.type === type)) &&
    (children.length === 0 || childrenMatch(plan));
  return new Pattern(kind, children, matches);
}

function leaf<Kind extends Plan['kind']>(kind: Kind): () => Pattern<Extract<Plan, { kind: Kind }>> {
  return () => operator(kind, []);
}

function unary<Kind extends keyof Unaries<Plan>>(kind: Kind): UnaryPattern<Kind> {
  return <Root extends Plan>(...children: Pattern<Plan>[]) => operator<Root>(kind, children);
}

function binary<Kind extends keyof Binaries<Plan, Plan>>(kind: Kind): BinaryPattern<Kind> {
  return <Root extends Plan>(...children: Pattern<Plan>[]) => operator<Root>(kind, children);
}

function joinOfType<Type extends op.JoinType>(type: Type): BinaryPattern<'Join', { readonly type: Type }> {
  return <Root extends Plan>(...children: Pattern<Plan>[]) => operator<Root>('Join', children, type);
}

/** Matches every plan. */
export function any(): Pattern<Plan> {
  return new Pattern(undefined, [], (plan): plan is Plan => 'kind' in plan);
}

export const logicalScan = leaf('Scan');
export const logicalValues = leaf('Values');
export const logicalTableFunction = leaf('TableFunction');
export const logicalCteConsumer = leaf('CteConsumer');
export const logicalSetOperation = leaf('SetOperation');
export const logicalRecursiveCte = leaf('RecursiveCte');

export const logicalFilter = unary('Filter');
export const logicalProject = unary('Project');
export const logicalAggregate = unary('Aggregate');
export const logicalWindow = unary('Window');
export const logicalGenerate = unary('Generate');
export const logicalSort = unary('Sort');
export const logicalLimit = unary('Limit');
export const logicalTopN = unary('TopN');
export const logicalSample = unary('Sample');
export const logicalBarrier = unary('Barrier');
export const logicalCteProducer = unary('CteProducer');
export const logicalResult = unary('Result');

export const logicalJoin = binary('Join');
export const logicalDependentJoin = binary('DependentJoin');
export const logicalAsofJoin = binary('AsofJoin');
export const logicalSubplan = binary('Subplan');

export const innerLogicalJoin = joinOfType('inner');
export const leftLogicalJoin = joinOfType('left');
export const rightLogicalJoin = joinOfType('right');
export const fullLogicalJoin = joinOfType('full');
export const semiLogicalJoin = joinOfType('semi');
export const antiLogicalJoin = joinOfType('anti');

export function logicalSequence(): Pattern<op.Sequence>;
export function logicalSequence<Body extends Plan>(
  producer: Pattern<op.CteProducer>,
  body: Pattern<Body>,
): Pattern<op.Sequence<Body>>;
export function logicalSequence(...children: Pattern<Plan>[]): Pattern<op.Sequence> {
  return operator('Sequence', children);
}

export function logicalUnionAll(): Pattern<op.SetOperation> {
  return logicalSetOperation().when(({ operator, all }) => operator === 'union' && all);
}
