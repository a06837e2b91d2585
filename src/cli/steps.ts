/** The rules that fired, each as a diff of the plan. The terminal, the JSON and the page show the same ones. */
import type { ChangeObject } from 'diff';
import { diffArrays } from 'diff/lib/diff/array.js';
import { diffWordsWithSpace } from 'diff/lib/diff/word.js';
import { groupBy } from '../common/collections.js';
import { SEARCH_RULES } from '../cost/rules.js';
import { linesOfStep, type PlanLine } from '../explain/steps.js';
import type { Step } from '../pattern/driver.js';
import { counted } from '../common/counts.js';
import type { Colours } from './output.js';

export interface DiffLine {
  readonly change: 'same' | 'removed' | 'added';
  readonly depth: number;
  /** The line in pieces, of which those are marked that tell it from its other version. */
  readonly parts: readonly { readonly text: string; readonly marked?: true }[];
}

export interface StepDiff {
  readonly batch: string;
  readonly rule: string;
  readonly lines: readonly DiffLine[];
  /** For a rule that offers the search an alternative, which it may not choose: how many it offered. This is the first. */
  readonly offers?: number;
}

/** A diff takes time by the square of its size, so beyond this many edits all counts as changed. */
const maxEditLength = 500;

/** Leaves out a step that changed nothing that a plan shows. */
export function diffSteps(steps: readonly Step[]): StepDiff[] {
  const offered = groupBy(
    steps.filter((step) => SEARCH_RULES.some(({ name }) => name === step.rule)),
    ({ rule }) => rule,
  );
  return steps.flatMap((step) => {
    const offers = offered.get(step.rule);
    const lines = offers && offers[0] !== step ? [] : diffLines(linesOfStep(step));
    if (lines.every(({ change }) => change === 'same')) return [];
    return { batch: step.batch, rule: step.rule, lines, offers: offers?.length };
  });
}

/** Depth is not compared, or removing one operator would change all those below it. */
function diffLines({ before, after }: ReturnType<typeof linesOfStep>): DiffLine[] {
  const runs = diffArrays(before, after, { comparator: (a, b) => a.text === b.text, maxEditLength });
  if (!runs) return [...before.map((line) => lineOf('removed', line)), ...after.map((line) => lineOf('added', line))];
  return runs.flatMap(({ added, removed, value }, index) => {
    if (!added && !removed) return value.map((line) => lineOf('same', line));
    const other = runs[added ? index - 1 : index + 1];
    const versions = groupBy(other?.added || other?.removed ? other.value : [], operatorOf);
    return value.map((line) => lineOf(added ? 'added' : 'removed', line, versions.get(operatorOf(line))?.shift()));
  });
}

function operatorOf({ text }: PlanLine): string {
  return text.replace(/ .*/s, '');
}

function lineOf(change: DiffLine['change'], { depth, text }: PlanLine, version?: PlanLine): DiffLine {
  const words = version && diffWordsWithSpace(version.text, text, { maxEditLength });
  return { change, depth, parts: words?.flatMap(partOf) ?? [{ text }] };
}

function partOf({ value: text, added, removed }: ChangeObject<string>): DiffLine['parts'] {
  return removed ? [] : [added ? { text, marked: true } : { text }];
}

export function stepsAsText(steps: readonly StepDiff[], { bold, dim, green, red, inverse }: Colours): string {
  const styles = { same: [' ', dim], removed: ['-', red], added: ['+', green] } satisfies Record<
    DiffLine['change'],
    [string, Colours['dim']]
  >;
  const lineText = ({ change, depth, parts }: DiffLine): string => {
    const [sign, paint] = styles[change];
    const words = parts.map(({ text, marked }) => (marked ? inverse(text) : text));
    return `${paint(`${sign} ${'  '.repeat(depth)}${words.join('')}`)}\n`;
  };
  const stepText = ({ rule, batch, lines, offers }: StepDiff, index: number): string => {
    const aside = offers === undefined ? batch : `${batch}: offers ${counted(offers, 'alternative')}`;
    return `${bold(`${index + 1}. ${rule}`)} (${aside})\n${lines.map(lineText).join('')}\n`;
  };
  return steps.map(stepText).join('');
}
