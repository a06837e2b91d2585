/** Calls of the user's own functions, which belong to extensions that the user names. */
import { getOrCreate } from '../common/collections.js';
import type { Declaration } from '../functions/declared.js';
import { reject } from './rejection.js';
import { SIGNATURES } from './signatures.js';
import type { Term } from './terms.js';
import { carrierOf, encodable, shortNameOf, typeOf } from './types.js';

export interface ExtensionFunction {
  readonly anchor: number;
  readonly urn: string;
  /** What legacy form calls the extension. */
  readonly uri: string;
  /** The compound name, as in `add:i32_i32`. */
  readonly name: string;
}

/** Those that one plan calls. Their anchors follow the standard functions'. */
export class DeclaredFunctions {
  private readonly called = new Map<Declaration, ExtensionFunction>();

  get all(): ExtensionFunction[] {
    return [...this.called.values()];
  }

  call(declared: Declaration, args: readonly Term[]): Term {
    const { anchor } = getOrCreate(this.called, declared, () => this.describe(declared));
    const type = carrierOf(declared.returns);
    const scalarFunction = {
      functionReference: anchor,
      arguments: args.map((arg) => ({ value: arg.expression })),
      outputType: typeOf(type, true),
    };
    return { expression: { scalarFunction }, type, nullable: true };
  }

  private describe({ name: ownName, parameters, targets }: Declaration): ExtensionFunction {
    const { urn, name } = targets?.substrait ?? reject(`The function ${ownName} has no name in targets.substrait.`);
    return {
      anchor: SIGNATURES.length + this.called.size + 1,
      urn: encodable(urn),
      uri: urn,
      name: encodable(name.includes(':') ? name : `${name}:${parameters.map(shortNameOf).join('_')}`),
    };
  }
}
