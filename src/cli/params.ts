/** The values of `--param`. */
import { InvalidArgumentError } from 'commander';
import type { Parameter } from '../bind/literal.js';
import { sameName } from '../common/names.js';

/** By name, where a positional one is named by its number. */
export type Params = Readonly<Record<string, Parameter>>;

const WORDS: ReadonlyMap<string, Parameter> = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);

/** A DOUBLE tells apart all decimals of this many digits. */
const EXACT_DIGITS = 15;

export function addParam(argument: string, earlier: Params = {}): Params {
  const names = Object.keys(earlier);
  const nextPosition = String(Math.max(0, ...names.map(Number).filter(Number.isInteger)) + 1);
  const [, name = nextPosition, written = argument] = /^\$?(\w+)=(.*)$/s.exec(argument) ?? [];
  if (names.some((other) => sameName(other, name))) throw new InvalidArgumentError(`$${name} is given twice.`);
  return { ...earlier, [name]: valueOf(written) };
}

/** Digits after a leading zero are a code, such as `007`. Text takes the type of what it is compared with. */
function valueOf(written: string): Parameter {
  const [, quoted] = /^'(.*)'$/s.exec(written) ?? [];
  if (quoted !== undefined) return quoted;
  const [number, fraction] = /^-?(?:0|[1-9]\d*)(\.\d+)?$/.exec(written) ?? [];
  if (number === undefined)
    return WORDS.has(written.toLowerCase()) ? (WORDS.get(written.toLowerCase()) ?? null) : written;
  if (fraction === undefined) return BigInt(number);
  if (number.replace(/^[-0.]+|\.|0+$/g, '').length <= EXACT_DIGITS) return Number(number);
  throw new InvalidArgumentError(`A DOUBLE would round it. Give it as text, "'${number}'", and cast it in the query.`);
}
