import { at } from '../../../common/collections.js';
import { evaluate } from '../../../expr/evaluate.js';
import type { Expr } from '../../../expr/expr.js';
import type { SqlType } from '../../../types/type.js';
import { isValue, type Value } from '../../../types/value.js';
import { placeholders } from '../template.js';

/** A call that is being written. */
export interface Site {
  readonly args: readonly Expr[];
  readonly argNames?: readonly (string | undefined)[];
  readonly type: SqlType;
  /** The session's time zone, as SQL. */
  readonly zone: string;
  /** A placeholder for an expression that is not one of the arguments. */
  readonly placeholder: (expr: Expr) => string;
}

/** A template, or a function that picks one. It gives none for a call that has no faithful form. */
export type Form<S = Site> = string | ((site: S) => string | undefined);

/** A key is DuckDB's name for a function, with or without a number of arguments. Several may share one, split by spaces. */
export type Forms<S = Site> = Readonly<Record<string, Form<S>>>;

export function templateOf<S>(form: Form<S> | undefined, site: S): string | undefined {
  return typeof form === 'function' ? form(site) : form;
}

export class FormTable<S extends Pick<Site, 'args'>> {
  private readonly forms: ReadonlyMap<string, Form<S>>;

  constructor(...tables: Forms<S>[]) {
    const entries = tables.flatMap((table) => Object.entries(table));
    this.forms = new Map(entries.flatMap(([keys, form]) => keys.split(/\s+/).map((key) => [key, form] as const)));
  }

  get keys(): string[] {
    return [...this.forms.keys()];
  }

  template(name: string, site: S): string | undefined {
    return templateOf(this.forms.get(`${name}/${site.args.length}`) ?? this.forms.get(name), site);
  }
}

export function describeCall(name: string, args: readonly Expr[]): string {
  return `This call of ${name}(${args.map(({ type }) => type.name).join(', ')})`;
}

export function typeAt({ args }: Pick<Site, 'args'>, index = 0): SqlType {
  return at(args, index).type;
}

export function elementOf(type: SqlType): SqlType {
  return type.kind === 'LIST' ? type.element : type;
}

export function constantOf(expr: Expr | undefined): Value | undefined {
  const outcome = expr && evaluate(expr, 'unknown');
  return isValue(outcome) ? outcome : undefined;
}

export function textAt({ args }: Pick<Site, 'args'>, index: number): string | undefined {
  const value = constantOf(args[index]);
  return typeof value === 'string' ? value : undefined;
}

export function integerAt({ args }: Pick<Site, 'args'>, index: number): number | undefined {
  const value = constantOf(args[index]);
  return typeof value === 'bigint' ? Number(value) : undefined;
}

/** Picks a form by the type of the first argument. */
export function byType(forms: Partial<Record<SqlType['kind'], Form>>): Form {
  return (site) => templateOf(forms[typeAt(site).kind], site);
}

/** A function that Spark has too, with the same meaning. */
export function same(name: string): (site: Pick<Site, 'args'>) => string {
  return ({ args }) => `${name}(${placeholders(args).join(', ')})`;
}

export function allSame(names: string): Forms {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, same(name)]));
}
