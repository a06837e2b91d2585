/** Asks a user's function for tables by name. */
import { bindObjects, checkUnqualified, type RelationDefinition } from '../bind/ddl/objects.js';
import { checkShape } from '../bind/ddl/shape.js';
import { DEFAULT_SCHEMA, type Definitions, entryName } from '../catalog/definitions.js';
import { lookUpName } from '../catalog/missing-names.js';
import { CoppiceError, messageOf } from '../common/errors.js';
import { withinStack } from '../common/limits.js';
import type { Dialect } from '../syntax/ast.js';

export async function ask<T>(name: string, lookUp: () => T | PromiseLike<T>): Promise<T> {
  try {
    return await lookUp();
  } catch (cause) {
    throw new CoppiceError('data', `Cannot look up "${name}": ${messageOf(cause)}`, { cause });
  }
}

/** It has the schema that was asked for, unless it gives its own. Under two names, a table would escape its row filter. */
export function asAnswerTo<T extends RelationDefinition>(name: string, answer: T): T {
  checkShape(answer.name, 'string', `The name in the answer for "${name}"`);
  checkUnqualified(answer);
  const schema = answer.schema ?? entryName(name.split('.')).schema;
  const own = `${schema}.${answer.name}`;
  if (lookUpName(own.split('.')) !== name) throw new CoppiceError('bind', `The look-up of "${name}" gave "${own}"`);
  // `memory` is the one database, and so stands for the default schema.
  return { ...answer, schema: name.includes('.') ? schema : DEFAULT_SCHEMA };
}

export function bindAnswers(answers: readonly RelationDefinition[], dialect: Dialect, known: Definitions): Definitions {
  return markLookedUp(withinStack(() => bindObjects(answers, dialect, known)));
}

/** Tables are found one by one, so a bare name must not come to mean the only one that has been found in some schema. */
export function markLookedUp(definitions: Definitions): Definitions {
  for (const relation of definitions.relations.all()) {
    definitions.lookedUp.set(relation);
    if (relation.schema !== DEFAULT_SCHEMA) definitions.relations.set({ ...relation, needsSchema: true });
  }
  return definitions;
}
