import { at } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import { didYouMean, foldCase } from '../common/names.js';
import type { Query } from '../syntax/ast.js';
import type { MacroOverload } from '../syntax/ddl/ast.js';
import type { SqlType } from '../types/type.js';
import type { TableStatistics } from './statistics.js';
import type { Table } from './table.js';

export const DEFAULT_SCHEMA = 'main';

interface Entry {
  readonly schema: string;
  readonly name: string;
}

export interface View extends Entry {
  readonly columns: readonly string[];
  readonly query: Query;
  /** Its CREATE statement. */
  readonly text?: string;
}

export interface Macro extends Entry {
  readonly overloads: readonly MacroOverload[];
  /** Its CREATE statement. */
  readonly text?: string;
}

export interface StatisticsEntry extends Entry {
  readonly statistics: TableStatistics;
}

export interface UserType extends Entry {
  readonly type: SqlType;
}

/** Splits `name`, `schema.name` or `database.schema.name`. There is one database, whatever it is called. */
export function entryName(parts: readonly string[]): Entry {
  return { schema: parts.at(-2) ?? DEFAULT_SCHEMA, name: at(parts, -1) };
}

/** As users write it: without the default schema. */
export function qualifiedName({ schema, name }: Entry): string {
  return schema === DEFAULT_SCHEMA ? name : `${schema}.${name}`;
}

/** Entries of one kind, by schema and name in any case. */
export class Namespace<T extends Entry> {
  private readonly byName: Map<string, ReadonlyMap<string, T>>;

  /** Of several entries with one name, the last stays. */
  constructor([first, ...others]: readonly Namespace<T>[]) {
    this.byName = new Map(first?.byName);
    for (const entry of others.flatMap((other) => other.all())) this.set(entry);
  }

  set(entry: T): void {
    const name = foldCase(entry.name);
    this.byName.set(name, new Map(this.byName.get(name)).set(foldCase(entry.schema), entry));
  }

  get({ schema, name }: Entry): T | undefined {
    return this.byName.get(foldCase(name))?.get(foldCase(schema));
  }

  /** A bare name is looked up in `schema`, then in the default schema, then in the only schema that has it. */
  find(parts: readonly string[], schema = DEFAULT_SCHEMA): T | undefined {
    const { name } = entryName(parts);
    if (parts.length > 1) {
      return (
        this.get(entryName(parts)) ?? (parts.length === 2 && parts[0] === 'memory' ? this.find([name]) : undefined)
      );
    }
    const namesakes = [...(this.byName.get(foldCase(name))?.values() ?? [])];
    if (namesakes.length === 1) return namesakes[0];
    return this.get({ schema, name }) ?? this.get({ schema: DEFAULT_SCHEMA, name });
  }

  all(): T[] {
    return [...this.byName.values()].flatMap((namesakes) => [...namesakes.values()]);
  }
}

/** Everything that a query can name. */
export class Definitions {
  readonly relations: Namespace<Table | View>;
  readonly macros: Namespace<Macro>;
  readonly types: Namespace<UserType>;
  /** Kept apart from the tables, which a session replaces whenever their files change. */
  readonly statistics: Namespace<StatisticsEntry>;
  /** The tables that views and macros name. A query may read these without naming them itself. */
  readonly indirectTables: (readonly string[])[];

  constructor(...sources: Definitions[]) {
    this.relations = new Namespace(sources.map((source) => source.relations));
    this.macros = new Namespace(sources.map((source) => source.macros));
    this.types = new Namespace(sources.map((source) => source.types));
    this.statistics = new Namespace(sources.map((source) => source.statistics));
    this.indirectTables = sources.flatMap((source) => source.indirectTables);
  }

  /** The table that an option names. A misspelt name must not leave a table unguarded. */
  tableFor(option: string, name: string): Table {
    const relation = this.relations.find([name]) ?? this.relations.find(name.split('.'));
    if (relation && !isView(relation)) return relation;
    const advice = relation
      ? ' It is a view: name the tables that it reads.'
      : didYouMean(name, this.relations.all().map(qualifiedName));
    throw new CoppiceError('bind', `${option} names "${name}", which is no table.${advice}`);
  }
}

export function isView(relation: Table | View): relation is View {
  return 'query' in relation;
}
