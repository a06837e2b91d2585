import { DATE_FORMATS } from './date-formats.js';
import { DATE_UNITS } from './date-units.js';
import { DATES } from './dates.js';
import { FormTable } from './form.js';
import { INTERVALS } from './intervals.js';
import { LISTS } from './lists.js';
import { MATH } from './math.js';
import { PATTERNS } from './patterns.js';
import { RECORDS } from './records.js';
import { TEXT } from './text.js';

export const SCALARS = new FormTable(MATH, TEXT, PATTERNS, DATES, DATE_UNITS, DATE_FORMATS, INTERVALS, LISTS, RECORDS);
