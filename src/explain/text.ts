/** A plan as an indented tree, one operator a line. */
import type { Plan } from '../plan/operators.js';
import { escapeControls } from './controls.js';
import { describePlan, type ExplainOptions, type ExplainSetting, type OperatorDescription } from './json.js';

export function explainPlan(root: Plan, setting: ExplainSetting, options?: ExplainOptions): string {
  const lines: string[] = [];
  const visit = (operator: OperatorDescription, indent: string): void => {
    lines.push(indent + lineOf(operator));
    for (const { name, reason } of operator.partitions ?? [])
      lines.push(escapeControls(`${indent}  ${name}: ${reason}`));
    for (const input of operator.inputs) visit(input, `${indent}  `);
  };
  visit(describePlan(root, setting, options), '');
  return lines.join('\n');
}

export function lineOf({ operator, details, estimate, keeps }: Omit<OperatorDescription, 'inputs'>): string {
  const figures = estimate && `(cost=${short(estimate.cost)} rows=${short(estimate.rows)})`;
  return escapeControls([operator, details, figures, keeps && `keeps ${keeps}`].filter(Boolean).join(' '));
}

function short(number: number): string {
  return number < 1e15 ? String(number) : number.toExponential(1);
}
