/** Programs read a column by its label, so a result is labelled as PostgreSQL would: `count`, and not `count_star()`. */
import { foldCase } from '../../common/names.js';
import type * as ast from '../../syntax/ast.js';
import { labelOf } from '../../syntax/label.js';
import { isClients } from './cursor.js';

const NAMELESS = '?column?';

const TYPE_LABELS = new Map(
  Object.entries({
    int: 'int4',
    integer: 'int4',
    bigint: 'int8',
    smallint: 'int2',
    boolean: 'bool',
    real: 'float4',
    float: 'float8',
    'double precision': 'float8',
    decimal: 'numeric',
    'character varying': 'varchar',
    'timestamp with time zone': 'timestamptz',
    'timestamp without time zone': 'timestamp',
  }),
);

/** For each label that the binder gives to an item of the query, the one for the client. */
export function labelsOf(query: ast.Query, quotedNames: ReadonlySet<string>): Map<string, string> {
  const labels = new Map<string, string>();
  for (const { expr, alias } of itemsOf(query)) {
    if (alias !== undefined) labels.set(alias, quotedNames.has(alias) ? alias : foldCase(alias));
    // A column keeps the case that it has in its table.
    else if (!['name', 'star', 'columns'].includes(expr.kind))
      labels.set(labelOf(expr), nameOf(expr) ?? fallbackOf(expr));
  }
  return labels;
}

function itemsOf({ body }: ast.Query): readonly ast.SelectItem[] {
  if (body.kind === 'select') return body.items;
  const first = body.kind === 'setOperation' ? body.inputs[0] : body;
  return first?.kind === 'query' ? itemsOf(first) : [];
}

/** The name of the column or the function that the value comes from. */
function nameOf(expr: ast.Expr): string | undefined {
  switch (expr.kind) {
    case 'name':
      return expr.parts.at(-1);
    case 'field':
      return expr.name;
    case 'cast':
    case 'collate':
      return nameOf(expr.input);
    case 'case':
      return expr.otherwise && nameOf(expr.otherwise);
    case 'exists':
      return 'exists';
    case 'subquery': {
      const [item] = itemsOf(expr.query);
      return item && (item.alias ?? nameOf(item.expr));
    }
    case 'call':
      return nameOfCall(expr);
    default:
      return undefined;
  }
}

function nameOfCall({ name, args: [first], at }: ast.Call): string | undefined {
  if (name === '[]') return first && nameOf(first);
  if (name === 'list_value') return 'array';
  if (name === 'timezone' || name === 'row') return name;
  const isWord = isClients(at) && at.kind !== 'symbol' && !['LIKE', 'ILIKE', 'SIMILAR', 'IN'].includes(at.key);
  return isWord ? foldCase(at.text) : undefined;
}

function fallbackOf(expr: ast.Expr): string {
  if (expr.kind === 'case') return 'case';
  return expr.kind === 'cast' ? labelOfType(expr.type) : NAMELESS;
}

function labelOfType(type: ast.TypeName): string {
  if (type.kind === 'list') return labelOfType(type.element);
  return type.kind === 'named' ? (TYPE_LABELS.get(type.name) ?? type.name) : NAMELESS;
}
