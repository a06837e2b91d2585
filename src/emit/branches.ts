/** Set operations and CTEs: the operators whose inputs are whole statements. */
import { bug } from '../common/errors.js';
import type { Column } from '../expr/expr.js';
import type * as op from '../plan/operators.js';
import { Clause, type Select } from './select.js';
import { BREAK, parenthesized } from './sql.js';
import type { Writer } from './writer.js';

export function writeSetOperation(plan: op.SetOperation, w: Writer): Select {
  return w.source(parenthesized(setOperationText(plan, plan.operator, w)), 't', w.nameColumns(plan.columns));
}

function setOperationText(
  { branches, columns, all }: op.SetOperation | op.RecursiveCte,
  operator: string,
  w: Writer,
): string {
  const names = [...w.nameColumns(columns).values()];
  const texts = branches.map((branch) => {
    const select = w.select(branch.plan);
    const text = w.render(
      select,
      branch.columns.map((column, i) => w.item(column, names[i])),
    );
    return select.clause >= Clause.OrderBy || select.ctes.length > 0 ? parenthesized(text) : text;
  });
  return texts.join(`${BREAK}${operator.toUpperCase()}${all ? ' ALL' : ''}${BREAK}`);
}

function declareCte(
  { cte, columns }: op.CteProducer | op.RecursiveCte,
  w: Writer,
): { name: string; columns: Map<Column, string> } {
  const declared = { name: w.nameCte(cte.name), columns: w.nameColumns(columns) };
  w.ctes.set(cte.id, declared);
  return declared;
}

export function writeCteConsumer(consumer: op.CteConsumer, w: Writer): Select {
  const { name, columns } = w.ctes.get(consumer.cte.id) ?? bug(`the CTE ${consumer.cte.name} has no producer`);
  return w.source(
    w.identifier(name),
    name,
    consumer.columns.map(({ column, source }) => [column, columns.get(source) ?? '']),
  );
}

export function writeSequence({ producer, body }: op.Sequence, w: Writer): Select {
  const { name, columns } = declareCte(producer, w);
  const definition = w.render(w.select(producer), w.items(producer.columns, columns));
  const select = w.select(body);
  return {
    ...select,
    ctes: [
      { text: `${w.identifier(name)} ${w.target.sharedCte} ${parenthesized(definition)}`, isRecursive: false },
      ...select.ctes,
    ],
  };
}

export function writeRecursiveCte(recursion: op.RecursiveCte, w: Writer): Select {
  const { name, columns } = declareCte(recursion, w);
  const text = `${w.identifier(name)} ${w.target.recursiveCte} ${parenthesized(setOperationText(recursion, 'union', w))}`;
  return { ...w.source(w.identifier(name), name, columns), ctes: [{ text, isRecursive: true }] };
}
