export { Catalog } from './planner/catalog.js';
export { Planner } from './planner/planner.js';
export type { PlannerOptions, PlanOptions } from './planner/options.js';
export type { ColumnDescription, Query, ScanDescription, ViewVerdict } from './planner/query.js';
export type { PreparedQuery } from './planner/prepared/prepare.js';
export type { ParameterDescription } from './planner/prepared/signature.js';
export type { FunctionTargets, ScalarFunction } from './functions/declared.js';
export { CoppiceError, type ErrorCode, type Position } from './common/errors.js';
export type { Parameter, Parameters } from './bind/literal.js';
export type { ExplainOptions, OperatorDescription } from './explain/json.js';
export type { PartitionVerdict } from './explain/partitions.js';
export type { Hint } from './explain/hints.js';
export type { ColumnLineage, SourceColumn } from './explain/lineage.js';
export type { SkippedStatement } from './catalog/definitions.js';
export type { Dialect } from './syntax/ast.js';
export type { ColumnStatistics, StatisticsValue, TableStatistics } from './catalog/statistics.js';
export { defaultCostModel } from './cost/default-model.js';
export type { CostModel, JoinShape } from './cost/model.js';

// Writing rules
export * from './pattern/patterns.js';
export type { Pattern } from './pattern/pattern.js';
export type {
  Action,
  ActionContext,
  MatchContext,
  Matcher,
  PlannerContext,
  Rule,
  RulePromise,
} from './pattern/rule.js';
export type { Batch, Step } from './pattern/driver.js';
export type * from './plan/operators.js';
export type * from './expr/expr.js';
export type { Table, TableColumn } from './catalog/table.js';
export type { SqlType } from './types/type.js';
export type { ParsedAggregate } from './bind/parsed-expression.js';

// Building plans and expressions
export * from './pattern/plan-builders.js';
export { project } from './plan/build.js';
export type { PlanCopy } from './plan/copy.js';
export * from './pattern/expression-builders.js';
export { isNull, not } from './expr/build.js';
export { constant } from './pattern/constant.js';

// Reading and rewriting them
export { outputOf, readsOnly } from './plan/properties.js';
export { childrenOf, expressionsOf } from './plan/traverse.js';
export * from './pattern/walkers.js';
export { columnsOf, isSafeToMove } from './expr/properties.js';
export { operandsOf } from './expr/traverse.js';
export { formatExpression } from './explain/expression.js';
