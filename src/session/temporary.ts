/** The views and tables that a session's own statements have made. They last until it is closed. */
import { Definitions, type View } from '../catalog/definitions.js';
import type { Table } from '../catalog/table.js';
import { foldCase } from '../common/names.js';
import type { Statement } from '../syntax/statement.js';

export interface TemporaryView {
  readonly kind: 'view';
  readonly relation: View;
  readonly statement: Statement;
}

export interface TemporaryTable {
  readonly kind: 'table';
  readonly relation: Table;
  /** The table in DuckDB that has its rows. */
  readonly keptAs: string;
}

export type TemporaryObject = TemporaryView | TemporaryTable;

export class TemporaryObjects {
  /** It is a new object after each change. */
  definitions = new Definitions();
  private readonly byName = new Map<string, TemporaryObject>();

  get tables(): TemporaryTable[] {
    return [...this.byName.values()].filter((object) => object.kind === 'table');
  }

  /** Those that the views name in quotes. */
  get paths(): string[] {
    return this.views.flatMap(({ statement }) => statement.paths);
  }

  get(name: string): TemporaryObject | undefined {
    return this.byName.get(foldCase(name));
  }

  /** Without an object, the name becomes free. */
  set(name: string, object: TemporaryObject | undefined): void {
    if (object) this.byName.set(foldCase(name), object);
    else this.byName.delete(foldCase(name));
    const definitions = new Definitions();
    for (const { relation } of this.byName.values()) definitions.relations.set(relation);
    for (const { statement } of this.views) {
      definitions.indirectTables.push(...statement.tableNames);
      definitions.hasIndirectWildcards ||= statement.readsAllColumns;
    }
    this.definitions = definitions;
  }

  private get views(): TemporaryView[] {
    return [...this.byName.values()].filter((object) => object.kind === 'view');
  }
}
