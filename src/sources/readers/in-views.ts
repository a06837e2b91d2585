/** Finds the paths that views give to readers. It binds only those arguments, so it reads nothing, and needs no view to be whole. */
import { type Context, definitionEnvironment } from '../../bind/context.js';
import { bindExpr, clauseContext } from '../../bind/expression.js';
import { enterMacro } from '../../bind/macro.js';
import { type Definitions, isView } from '../../catalog/definitions.js';
import { CoppiceError } from '../../common/errors.js';
import type * as ast from '../../syntax/ast.js';
import { bindReaderPaths, type ReaderFormat, readerFormatOf } from './call.js';

/** `open` is called for each path. One that it refuses is left out, as is one that does not bind. */
export function openPathsInViews<T>(
  definitions: Definitions,
  timeZone: string,
  open: (path: string, format: ReaderFormat) => T,
): T[] {
  const openIn = (node: unknown, context: Context): T[] =>
    callsIn(node).flatMap((call) => unlessRefused(() => openCall(call, context)));

  const openCall = (call: ast.Call, context: Context): T[] => {
    const macro = definitions.macros.find([call.name], context.env.schema);
    if (macro) {
      const entered = enterMacro(macro, call, context);
      return openIn(entered.body, entered.context);
    }
    const format = readerFormatOf(call.name);
    if (!format) return [];
    const paths = bindReaderPaths(call, (argument) => bindExpr(argument, context), timeZone);
    return paths.flatMap((path) => unlessRefused(() => [open(path, format)]));
  };

  return definitions.relations
    .all()
    .filter(isView)
    .flatMap((view) => {
      const env = { ...definitionEnvironment(definitions), timeZone, schema: view.schema };
      return unlessRefused(() => openIn(view.query, clauseContext(env, 'the arguments of a reader')));
    });
}

function unlessRefused<T>(find: () => T[]): T[] {
  try {
    return find();
  } catch (error) {
    if (error instanceof CoppiceError) return [];
    throw error;
  }
}

/** At any depth of a syntax tree. */
function callsIn(root: unknown): ast.Call[] {
  // A set grows as it is walked.
  const nodes = new Set([root]);
  for (const node of nodes) if (isObject(node)) for (const child of Object.values(node)) nodes.add(child);
  return [...nodes].filter(isCall);
}

function isObject(node: unknown): node is object {
  return typeof node === 'object' && node !== null;
}

function isCall(node: unknown): node is ast.Call {
  return isObject(node) && 'kind' in node && node.kind === 'call';
}
