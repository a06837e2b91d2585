/**
 * Regular expressions as RE2 reads them, for patterns that a query gives. JavaScript's own matcher can take
 * exponential time. This one never tries an instruction twice at one place, and uses JavaScript's for single characters.
 */
import { at } from './collections.js';

/** Jumps are relative, so that a piece of a program can be repeated by copying it. */
type Instruction =
  | { readonly test: RegExp }
  | { readonly save: number }
  /** The instructions to go on with, in the order of preference. */
  | { readonly jumps: readonly number[] };
type Program = readonly Instruction[];

const MAX_INSTRUCTIONS = 20_000;
const MAX_DEPTH = 100;
const GROUP = /\((?:\?:|\?P?<\w+>)?/y;
const ATOM = /\[\^?(?:\\.|[^\]\\])*\]|\\[pP]\{\w+\}|\\x[\da-fA-F]{2}|\\[^1-9]|[^\\()[|?*+]/suy;
const REPEAT = /(?:([?*+])|\{(\d{1,3})(,\d{0,3})?\})(\?)?/y;

class Compiler {
  private offset = 0;
  private groups = 0;

  constructor(
    private readonly pattern: string,
    private readonly flags: string,
  ) {}

  compile(): Program {
    const program = this.alternatives(0);
    if (this.offset < this.pattern.length) throw new SyntaxError('unmatched )');
    return program;
  }

  private take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.offset;
    const match = token.exec(this.pattern);
    this.offset += match?.[0].length ?? 0;
    return match;
  }

  private alternatives(depth: number): Program {
    let program = this.sequence(depth);
    while (this.take(/\|/y)) {
      const other = this.sequence(depth);
      program = bounded([{ jumps: [1, program.length + 2] }, ...program, { jumps: [other.length + 1] }, ...other]);
    }
    return program;
  }

  private sequence(depth: number): Program {
    const program: Instruction[] = [];
    while (!['', '|', ')'].includes(this.pattern.charAt(this.offset))) {
      for (const instruction of this.repeated(this.atom(depth))) program.push(instruction);
      bounded(program);
    }
    return program;
  }

  private atom(depth: number): Program {
    const [opening] = this.take(GROUP) ?? [];
    if (opening === undefined) {
      const [atom] = this.take(ATOM) ?? [];
      if (atom === undefined) throw new SyntaxError('unknown syntax');
      return [{ test: new RegExp(atom.replace(/^\\?([^\w\\[.^$])$/u, literally), this.flags) }];
    }
    const group = opening === '(?:' ? undefined : this.groups++;
    const inner = depth < MAX_DEPTH ? this.alternatives(depth + 1) : [];
    if (!this.take(/\)/y)) throw new SyntaxError('unmatched (');
    return group === undefined ? inner : [{ save: 2 * group }, ...inner, { save: 2 * group + 1 }];
  }

  private repeated(body: Program): Program {
    const [repeat, sign, least, range, lazy] = this.take(REPEAT) ?? [];
    if (repeat === undefined) return body;
    const min = sign ? Number(sign === '+') : Number(least);
    const max = sign === '?' ? 1 : sign || range === ',' ? Infinity : Number(range?.slice(1) ?? least);
    if (max < min || body.length * (max === Infinity ? min : max) > MAX_INSTRUCTIONS) throw new SyntaxError('too long');
    const choice = (skip: number): Instruction => ({ jumps: lazy ? [skip, 1] : [1, skip] });
    const copies = (count: number, piece: Program): Program => Array.from({ length: count }, () => piece).flat();
    const optional =
      max === Infinity
        ? [choice(body.length + 2), ...body, { jumps: [-body.length - 1] }]
        : copies(max - min, [choice(body.length + 1), ...body]);
    return [...copies(min, body), ...optional];
  }
}

function literally(_: string, character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16) ?? ''}}`;
}

function bounded(program: Program): Program {
  if (program.length > MAX_INSTRUCTIONS) throw new SyntaxError('too long');
  return program;
}

/** What the groups of the first match captured, from group 1 on. `step` is called for each unit of work. */
export type Matcher = (text: string, step: () => void) => string[] | undefined;

/** Gives nothing for a pattern that is invalid or very long, or that uses rarer syntax. */
export function compileRegex(pattern: string): Matcher | undefined {
  const caseless = pattern.startsWith('(?i)');
  try {
    const program = new Compiler(caseless ? pattern.slice(4) : pattern, caseless ? 'iuy' : 'uy').compile();
    return (text, step) => run(program, text, step);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function run(program: Program, text: string, step: () => void): string[] | undefined {
  const tried = new Set<number>();
  for (let start = 0; start <= text.length; start += (text.codePointAt(start) ?? 0) > 0xffff ? 2 : 1) {
    const pending: [number, number, (number | undefined)[]][] = [[0, start, []]];
    for (let thread = pending.pop(); thread; thread = pending.pop()) {
      const [counter, offset, saved] = thread;
      if (counter === program.length) return capturesOf(saved, text);
      if (tried.size === tried.add(offset * program.length + counter).size) continue;
      step();
      const instruction = at(program, counter);
      if ('jumps' in instruction) {
        for (const jump of instruction.jumps.toReversed()) pending.push([counter + jump, offset, saved]);
      } else if ('save' in instruction) {
        pending.push([counter + 1, offset, Object.assign([...saved], { [instruction.save]: offset })]);
      } else {
        instruction.test.lastIndex = offset;
        if (instruction.test.test(text)) pending.push([counter + 1, instruction.test.lastIndex, saved]);
      }
    }
  }
  return undefined;
}

function capturesOf(saved: readonly (number | undefined)[], text: string): string[] {
  return Array.from({ length: saved.length / 2 }, (_, group) =>
    text.slice(saved[2 * group], saved[2 * group + 1] ?? 0),
  );
}
