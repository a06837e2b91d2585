/** What a view's rows are, in the terms that matching needs. */
import type { Table } from '../catalog/table.js';
import { at, uniqueBy } from '../common/collections.js';
import { aggregateCall } from '../expr/build.js';
import type { AggregateCall, Column, Expr } from '../expr/expr.js';
import { columnsOfAll, readsAllFrom } from '../expr/properties.js';
import { mapAggregateCall, operandsOfCall, substitute } from '../expr/traverse.js';
import type { Aggregate, Plan, Result, Scan } from '../plan/operators.js';
import { findAll } from '../plan/traverse.js';
import type { Field } from '../types/type.js';
import { type Block, blockOf, conditionsOf } from './block.js';
import { Equivalences } from './equivalences.js';
import { isAdditive, partsOf, typeOfCall } from '../expr/partial-aggregates.js';
import { hasStructure } from './structure.js';

/** One of a view's columns. With neither an `expr` nor a `call`, no query can use it. */
export interface Output extends Field {
  /** Its value in each of the block's rows, or in all the rows of a group. */
  readonly expr?: Expr;
  readonly call?: AggregateCall;
}

interface Shape {
  readonly name: Pick<Table, 'schema' | 'name'>;
  readonly scans: readonly Scan[];
  readonly outputs: readonly Output[];
}

/** The rows of a block, or its groups. */
export interface BlockShape extends Shape {
  readonly kind: 'block';
  readonly block: Block;
  readonly groupedBy?: readonly Expr[];
}

/** The result of any other query. It serves only where that very query is written, as it is under the view's name. */
export interface VerbatimShape extends Shape {
  readonly kind: 'verbatim';
  /** As it was bound. Its columns go with the outputs. */
  readonly plan: Result;
}

export type ViewShape = BlockShape | VerbatimShape;

/** A view's query, as it was bound and as it was then normalized. */
export interface Definition {
  readonly name: Shape['name'];
  readonly labels: readonly string[];
  readonly written: Result;
  readonly normalized: Result;
}

/**
 * For the store, which keeps the lowest grouping and leaves what is above it to each query: a HAVING, subtotals, a
 * window or a LIMIT. It keeps the parts of each aggregate, such as a sum and a count for `avg`, and the size of each group.
 */
export function shapeToStore(definition: Definition): ViewShape {
  const { name, normalized } = definition;
  const aggregate = lowestAggregate(normalized);
  if (!aggregate) return shapeAsWritten(definition);
  const block = blockOf(aggregate.input);
  const inlined = (expr: Expr): Expr => substitute(expr, block.definitions);
  const alike = new Equivalences([]);
  const keys = uniqueBy(aggregate.keys, (key) => alike.keyOf(inlined(key)));
  const measures = aggregate.aggregates
    .filter(({ call }) => call.fn.name !== 'grouping')
    .flatMap(({ column, call }) =>
      partsOf(mapAggregateCall(call, inlined)).map((part) => {
        const isWhole = part.fn === call.fn;
        return {
          name: isWhole ? column.name : part.fn.name,
          type: isWhole ? column.type : typeOfCall(part),
          call: part,
        };
      }),
    );
  if (aggregate.groupingSets && !measures.every(({ call }) => isAdditive(call))) return verbatim(definition);
  const size = aggregateCall('count');
  const outputs = [
    ...keys.map((key) => ({ name: key.name, type: key.type, expr: inlined(key) })),
    ...uniqueBy([...measures, { name: 'count', type: typeOfCall(size), call: size }], ({ call }) =>
      alike.keyOfCall(call),
    ),
  ];
  return blockShape(name, aggregate.input, outputs, keys.map(inlined)) ?? verbatim(definition);
}

/** For a view that is kept with the very columns and rows of its query. */
export function shapeAsWritten(definition: Definition): ViewShape {
  const { name, labels, normalized } = definition;
  const top = blockOf(normalized.input);
  const fields = normalized.columns.map((column, position) => ({
    name: labels[position] ?? column.name,
    type: column.type,
    expr: substitute(column, top.definitions),
  }));
  const below = at(top.members, 0).plan;
  const isGrouping = top.members.length === 1 && top.conjuncts.length === 0 && below.kind === 'Aggregate';
  const shape = isGrouping ? groupedShape(name, below, fields) : blockShape(name, normalized.input, fields);
  return shape ?? verbatim(definition);
}

/** Without keys it has a row even for no input, which is no group. */
function groupedShape(
  name: Shape['name'],
  aggregate: Aggregate,
  fields: readonly Required<Omit<Output, 'call'>>[],
): BlockShape | undefined {
  if (aggregate.groupingSets || aggregate.keys.length === 0) return undefined;
  const inlined = (expr: Expr): Expr => substitute(expr, blockOf(aggregate.input).definitions);
  const outputs = fields.map(({ expr, ...field }): Output => {
    const call = aggregate.aggregates.find(({ column }) => column === expr)?.call;
    if (call) return { ...field, call: mapAggregateCall(call, inlined) };
    return readsAllFrom(expr, new Set(aggregate.keys)) ? { ...field, expr: inlined(expr) } : field;
  });
  return blockShape(name, aggregate.input, outputs, aggregate.keys.map(inlined));
}

/** Nothing unless all is in terms of tables' own columns. */
function blockShape(
  name: Shape['name'],
  plan: Plan,
  outputs: readonly Output[],
  groupedBy?: readonly Expr[],
): BlockShape | undefined {
  const block = blockOf(plan);
  if (!block.members.every(hasStructure)) return undefined;
  const scans = block.members.flatMap((member) => findAll(member.plan, 'Scan'));
  const scanned = new Set<Column>(scans.flatMap(({ columns }) => columns.map(({ column }) => column)));
  const read = columnsOfAll([
    ...block.conjuncts,
    ...block.members.flatMap(({ join }) => conditionsOf(join)),
    ...(groupedBy ?? []),
    ...outputs.flatMap(expressionsIn),
  ]);
  return [...read].every((column) => scanned.has(column))
    ? { kind: 'block', name, scans, outputs, block, groupedBy }
    : undefined;
}

export function expressionsIn({ expr, call }: Pick<Output, 'expr' | 'call'>): Expr[] {
  return call ? operandsOfCall(call) : expr ? [expr] : [];
}

function verbatim({ name, labels, written }: Definition): VerbatimShape {
  const outputs = written.columns.map(({ name, type }, position) => ({ name: labels[position] ?? name, type }));
  return { kind: 'verbatim', name, scans: findAll(written, 'Scan'), outputs, plan: written };
}

const ABOVE_GROUPING: ReadonlySet<Plan['kind']> = new Set([
  'Result',
  'Project',
  'Filter',
  'Window',
  'Sort',
  'Limit',
  'TopN',
  'Aggregate',
]);

function lowestAggregate(plan: Plan): Aggregate | undefined {
  if (!('input' in plan) || !ABOVE_GROUPING.has(plan.kind)) return undefined;
  return lowestAggregate(plan.input) ?? (plan.kind === 'Aggregate' ? plan : undefined);
}
