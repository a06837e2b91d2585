/** Casts to text, as DuckDB prints each type. */
import { isExact, isFloating, isNested, isStruct, isTimestamp, isZoned, type SqlType } from '../../types/type.js';
import { isFinite } from './numbers.js';
import { sparkField, sparkText } from './quoting.js';
import { castTo, once, strict, tight } from './template.js';
import { microsBetween, UTC, wallClock } from './time.js';
import { refuse, sparkFields } from './types.js';

export function toText(value: string, type: SqlType, zone: string): string {
  const plain = `CAST(${value} AS STRING)`;
  if (type.kind === 'DECIMAL' && type.width === type.scale) return `replace(${plain}, '0.', '.')`;
  if (isExact(type) || type.kind === 'BOOLEAN' || type.kind === 'NULL') return plain;
  if (isFloating(type)) return floatText(value, type);
  if (isZoned(type)) return `concat(${momentText(wallClock(value, zone))}, ${offsetText(value, zone)})`;
  if (isTimestamp(type) || type.kind === 'DATE') return momentText(value);
  if (isNested(type)) return nestedText(value, type, zone);
  switch (type.kind) {
    case 'VARCHAR':
    case 'JSON':
    case 'UUID':
    case 'ENUM':
      return value;
    case 'TIME':
      return clockText(value);
    case 'INTERVAL':
      return intervalText(value);
    case 'BLOB': {
      const isPlain = "_byte BETWEEN '20' AND '7E' AND _byte NOT IN ('22', '27', '5C')";
      const bytes = `regexp_extract_all(hex(${value}), '..', 0)`;
      return `array_join(transform(${bytes}, _byte -> if(${isPlain}, string(unhex(_byte)), '\\\\x' || _byte)), '')`;
    }
    default:
      return refuse(`The type ${type.name}`);
  }
}

export function padded(number: string, width: number): string {
  return `lpad(CAST(${number} AS STRING), ${width}, '0')`;
}

/** Spark puts a plus before a year of five digits, and counts years BC from zero. */
function momentText(value: string): string {
  return once('moment', value, (moment) => {
    const year = `year(CAST(${moment} AS DATE))`;
    const beforeChrist = `format_string('%04d', 1 - ${year}) || regexp_replace(string(${moment}), '^-?[0-9]+(.{6})', '$1 (BC)')`;
    return `if(${year} < 1, ${beforeChrist}, ltrim('+', string(${moment})))`;
  });
}

/** The zone's offset at an instant: `+02`, or `+05:30`. */
export function offsetText(instant: string, zone: string): string {
  if (zone === UTC) return strict([instant], "'+00'");
  return once(
    'offset',
    `${microsBetween(wallClock(instant, UTC), wallClock(instant, zone))} DIV 60000000`,
    (minutes) =>
      `concat(if(${minutes} < 0, '-', '+'), ${padded(`abs(${minutes}) DIV 60`, 2)}, if(${minutes} % 60 = 0, '', ':' || ${padded(`abs(${minutes}) % 60`, 2)}))`,
  );
}

function clockText(value: string): string {
  return once('clock', value, (micros) => {
    const parts = [
      `${micros} DIV 3600000000`,
      `${micros} DIV 60000000 % 60`,
      `${micros} DIV 1000000 % 60`,
      `${micros} % 1000000`,
    ];
    return strict(
      [micros],
      `regexp_replace(format_string('%02d:%02d:%02d.%06d', ${parts.join(', ')}), '[.]?0{0,6}$', '')`,
    );
  });
}

function intervalText(value: string): string {
  const counts = { year: `${value}.months DIV 12`, month: `${value}.months % 12`, day: `${value}.days` };
  const parts = Object.entries(counts).map(
    ([unit, count]) => `if(${count} = 0, NULL, concat(${count}, ' ${unit}', if(abs(${count}) = 1, '', 's')))`,
  );
  const hidesClock = `${value}.micros = 0 AND (${value}.months <> 0 OR ${value}.days <> 0)`;
  const clock = `if(${hidesClock}, NULL, if(${value}.micros < 0, '-', '') || ${clockText(`abs(${value}.micros)`)})`;
  return strict([value], `concat_ws(' ', ${parts.join(', ')}, ${clock})`);
}

/** The fewest digits that read back as the same number, which Java 17 does not always print by itself. */
function floatText(value: string, type: SqlType): string {
  const precisions = type.kind === 'FLOAT' ? '0, 5, 6, 7, 8' : '0, 14, 15, 16';
  const candidates = `transform(array(${precisions}), _digits -> format_string(concat('%.', _digits, 'e'), ${value}))`;
  const shortest = `filter(${candidates}, _text -> ${castTo('_text', type)} = ${value})[0]`;
  const text = once('shortest', shortest, (digits) => {
    const positional = `regexp_replace(string(CAST(${digits} AS DECIMAL(38,21))), '([.][0-9]+?)0*$', '$1')`;
    return `if(int(substring_index(${digits}, 'e', -1)) BETWEEN -4 AND 15, ${positional}, regexp_replace(${digits}, '[.]?0*e', 'e'))`;
  });
  return `if(${value} <> 0 AND ${isFinite(value)}, ${text}, replace(lower(string(${value})), 'inity', ''))`;
}

const NEEDS_QUOTES = sparkText(String.raw`(?i)\A(null)?\z|\A\s|\s\z|["'(),:=\[\]{}]`);

function nestedText(value: string, type: SqlType, zone: string): string {
  const member = (part: string, partType: SqlType): string => {
    const text = toText(part, partType, zone);
    if (isNested(partType) || isExact(partType) || partType.kind === 'JSON') return `coalesce(${text}, 'NULL')`;
    const escaped = (inner: string): string =>
      `regexp_replace(${inner}, ${sparkText(String.raw`['\\]`)}, ${sparkText(String.raw`\\$0`)})`;
    const quoted = once(
      'inner',
      text,
      (inner) => `if(${inner} RLIKE ${NEEDS_QUOTES}, concat('\\'', ${escaped(inner)}, '\\''), ${inner})`,
    );
    return `coalesce(${quoted}, 'NULL')`;
  };
  const joined = (open: string, list: string, item: string, close: string): string =>
    `concat('${open}', array_join(transform(${list}, _item -> ${item}), ', '), '${close}')`;
  if (type.kind === 'LIST') return joined('[', value, member('_item', type.element), ']');
  if (type.kind === 'MAP')
    return joined(
      '{',
      `map_entries(${value})`,
      `concat(${member('_item.key', type.key)}, '=', ${member('_item.value', type.value)})`,
      '}',
    );
  const isTuple = isStruct(type) && type.kind === 'TUPLE';
  const members = sparkFields(type).map(({ name, type: partType }) => {
    const label = sparkText(`'${name.replace(/['\\]/g, '\\$&')}': `);
    return `${isTuple ? '' : `${label} || `}${member(sparkField(tight(value), name), partType)}`;
  });
  const [open, close] = isTuple ? ['(', members.length === 1 ? ',)' : ')'] : ['{', '}'];
  return strict([value], `concat('${open}', concat_ws(', ', ${members.join(', ')}), '${close}')`);
}
