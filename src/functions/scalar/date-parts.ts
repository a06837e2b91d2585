/** `year`, `month`, `hour` and their kin. The binder turns `date_part` with a constant part into one of these. */
import { at } from '../../common/collections.js';
import { floorDiv, floorMod } from '../../types/bigint.js';
import {
  dayOf,
  dayOfWeek,
  dayOfYear,
  isoWeek,
  MICROS_PER_DAY,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
  mondayOf,
  monthIndex,
  toCivil,
} from '../../types/calendar.js';
import { isDatelike } from '../../types/type.js';
import { enumerate, setOf } from '../../types/value-set.js';
import type { Behaviour } from '../definition.js';
import { BECOMES_NULL, type ClockFunction, ofClock } from './clock.js';
import { aroundCycle } from './images.js';
import { type Behaviours, each, PARTIAL } from './traits.js';

type OfDay = (days: number) => number;

export const MONTH_NAMES =
  'January February March April May June July August September October November December'.split(' ');
export const DAY_NAMES = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

const yearOf: OfDay = (days) => toCivil(days).year;
const sundayWeek: OfDay = (days) => Math.floor((days + 4) / 7);

/** A part that never falls as time passes. */
function rising(part: OfDay): ClockFunction {
  return { at: (micros) => BigInt(part(dayOf(micros))), readsYear: true };
}

/** Centuries and millennia count from 1, and there is none numbered 0. */
function ordinalOf(years: number): ClockFunction {
  return rising((days) => {
    const year = yearOf(days);
    return year > 0 ? Math.ceil(year / years) : Math.trunc(year / years) - 1;
  });
}

/** A part that runs from `first` to at most `last` in each of the periods that `period` numbers. */
function cyclic(part: OfDay, period: OfDay, first: bigint, last: bigint): Required<Omit<ClockFunction, 'readsYear'>> {
  const valueAt = (micros: bigint): bigint => BigInt(part(dayOf(micros)));
  return {
    at: valueAt,
    over: ({ low, high }) =>
      aroundCycle(valueAt(low), valueAt(high), period(dayOf(high)) - period(dayOf(low)), { low: first, high: last }),
  };
}

/** How many units have passed in the current period of the clock. */
function ofTimeOfDay(unit: bigint, period: bigint): Behaviour {
  const valueAt = (micros: bigint): bigint => floorMod(micros, period) / unit;
  const cycle = { low: 0n, high: period / unit - 1n };
  const part: ClockFunction = {
    at: valueAt,
    over: ({ low, high }) =>
      aroundCycle(valueAt(low), valueAt(high), Number(floorDiv(high, period) - floorDiv(low, period)), cycle),
  };
  return {
    ...PARTIAL,
    ...ofClock((_, { argTypes }) => (argTypes[0]?.kind === 'DATE' ? { at: () => 0n } : part), BECOMES_NULL),
  };
}

function named(part: ReturnType<typeof cyclic>, names: readonly string[], first: number): ClockFunction {
  const nameOf = (value: unknown): string => at(names, Number(value) - first);
  return {
    at: (micros) => nameOf(part.at(micros)),
    over: (span) => setOf(enumerate(part.over(span), names.length)?.map(nameOf) ?? names),
  };
}

/** Not every part exists for an INTERVAL. */
function ofDate(part: ClockFunction): Behaviour {
  return {
    strict: true,
    infallible: (args) => args.every((arg) => isDatelike(arg.type)),
    ...ofClock(() => part, BECOMES_NULL),
  };
}

const MONTH = cyclic((days) => toCivil(days).month, yearOf, 1n, 12n);
const DAY_OF_WEEK = cyclic(dayOfWeek, sundayWeek, 0n, 6n);
const isoYearOf: OfDay = (days) => isoWeek(days).year;
const mondayWeek: OfDay = (days) => (mondayOf(days) + 3) / 7;

/** Before year 1 the weeks are subtracted, so that they run backwards in each year. */
const YEAR_WEEK: ClockFunction = {
  ...rising((days) => {
    const { year, week } = isoWeek(days);
    return year * 100 + (year > 0 ? week : -week);
  }),
  over: ({ low, high }) => {
    const bound = (micros: bigint, weeksIfBackwards: number): bigint => {
      const { year, week } = isoWeek(dayOf(micros));
      return BigInt(year * 100 + (year > 0 ? week : -weeksIfBackwards));
    };
    return { ranges: [{ low: bound(low, 53), high: bound(high, 1) }], nullable: false };
  },
};

export const DATE_PARTS: Behaviours = {
  era: ofDate(rising((days) => Number(yearOf(days) > 0))),
  millennium: ofDate(ordinalOf(1000)),
  century: ofDate(ordinalOf(100)),
  decade: ofDate(rising((days) => Math.trunc(yearOf(days) / 10))),
  year: ofDate(rising(yearOf)),
  isoyear: ofDate(rising(isoYearOf)),
  yearweek: ofDate(YEAR_WEEK),
  quarter: ofDate(cyclic((days) => Math.ceil(toCivil(days).month / 3), yearOf, 1n, 4n)),
  month: ofDate(MONTH),
  monthname: ofDate(named(MONTH, MONTH_NAMES, 1)),
  week: ofDate(cyclic((days) => isoWeek(days).week, isoYearOf, 1n, 53n)),
  dayofyear: ofDate(cyclic(dayOfYear, yearOf, 1n, 366n)),
  day: ofDate(cyclic((days) => toCivil(days).day, monthIndex, 1n, 31n)),
  dayofweek: ofDate(DAY_OF_WEEK),
  dayname: ofDate(named(DAY_OF_WEEK, DAY_NAMES, 0)),
  isodow: ofDate(cyclic((days) => days - mondayOf(days) + 1, mondayWeek, 1n, 7n)),
  hour: ofTimeOfDay(MICROS_PER_HOUR, MICROS_PER_DAY),
  minute: ofTimeOfDay(MICROS_PER_MINUTE, MICROS_PER_HOUR),
  second: ofTimeOfDay(MICROS_PER_SECOND, MICROS_PER_MINUTE),
  millisecond: ofTimeOfDay(1000n, MICROS_PER_MINUTE),
  microsecond: ofTimeOfDay(1n, MICROS_PER_MINUTE),
  ...each('date_part nanosecond julian timezone_hour timezone_minute', { strict: true }),
};
