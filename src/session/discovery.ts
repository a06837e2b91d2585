/** Finds the tables that a query names and its session lacks: by the user's `lookUp`, and else in the external catalog. */
import type { Definitions } from '../catalog/definitions.js';
import { lookUpName, missingNames, type Needs } from '../catalog/missing-names.js';
import { at } from '../common/collections.js';
import { definitionsOf } from '../sources/refusals.js';
import type { NamedSource, TableNames } from '../sources/source.js';
import type { Tables } from './tables.js';

/** A table that only the queries which name it can see. */
export interface Discovery extends NamedSource {
  /** The table as it is before it is read, with any statistics. */
  readonly definitions: Definitions;
}

export interface Wanted extends Needs {
  /** Every name that those have or lead to, as it is written. The default is `names`. */
  readonly written?: TableNames;
}

/** It serves one query, and asks `lookUp` for no name twice. */
export class Discoverer {
  private readonly found = new Map<string, Discovery>();
  private readonly absent = new Set<string>();

  constructor(
    private readonly tables: Tables,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async discover(wanted: Wanted, known: Definitions): Promise<Discovery[]> {
    const discoveries = [...(await this.byLookUp(wanted, known)), ...(await this.inExternalCatalog(wanted, known))];
    for (const { declared } of discoveries) this.tables.noteUnread(declared);
    return discoveries;
  }

  private async byLookUp(wanted: Wanted, definitions: Definitions): Promise<Discovery[]> {
    const { found, absent, signal } = this;
    const { lookedUp, guarded } = this.tables;
    if (!lookedUp) return [];
    const ask = async (name: string): Promise<void> => {
      const answer = await lookedUp.find(name, signal);
      if (answer) found.set(name, answer);
      else absent.add(name);
    };
    // A name that is absent from a view's schema is then asked for in the default one.
    for (;;) {
      const missing = missingNames(wanted, { definitions, absent, guarded });
      const unasked = missing.filter((name) => !found.has(name));
      if (unasked.length === 0) return missing.flatMap((name) => found.get(name) ?? []);
      await Promise.all(unasked.map(ask));
    }
  }

  /** Only a name with a schema can be there. */
  private async inExternalCatalog({ names, written = names }: Wanted, known: Definitions): Promise<Discovery[]> {
    const { tables } = this;
    if (!tables.external) return [];
    const discoveries: Discovery[] = [];
    for (const parts of written.filter(({ length }) => length > 1)) {
      const entry = { schema: parts.slice(0, -1).join('.'), name: at(parts, -1) };
      const relation = known.relations.get(entry);
      const isTemporarySynonym =
        relation?.needsSchema && relation === tables.temporary.definitions.relations.get(entry);
      if ((relation && !isTemporarySynonym) || this.found.has(lookUpName(parts) ?? '')) continue;
      const answer = await tables.external.find(parts, this.signal);
      const kept = answer && tables.keep(answer);
      if (kept) discoveries.push({ ...kept, definitions: definitionsOf(kept.declared) });
    }
    return discoveries;
  }
}
