// Shorter forms of declaration, which a minifier does not choose by itself.
import ts from 'typescript';

const { factory } = ts;

/**
 * `function f(x) {..}` becomes `const f = (x) => {..}`, above the code that runs when the module loads.
 * If modules import each other, and one uses the other's function while it loads, that is now a ReferenceError.
 */
export function arrowFunctions() {
  return (file) => {
    const imports = file.statements.filter(ts.isImportDeclaration);
    const functions = file.statements.filter(canBeArrow);
    const rest = file.statements.filter((statement) => !ts.isImportDeclaration(statement) && !canBeArrow(statement));
    return factory.updateSourceFile(file, [...imports, ...functions.map(asArrow), ...rest]);
  };
}

function canBeArrow(statement) {
  if (!ts.isFunctionDeclaration(statement) || statement.asteriskToken || readsItsCall(statement)) return false;
  return (statement.modifiers ?? []).every(({ kind }) => kind === ts.SyntaxKind.ExportKeyword);
}

function readsItsCall(node) {
  const isArguments = ts.isIdentifier(node) && node.text === 'arguments';
  return isArguments || node.kind === ts.SyntaxKind.ThisKeyword || ts.forEachChild(node, readsItsCall);
}

function asArrow(original) {
  const { modifiers, name, parameters, body } = original;
  const arrow = factory.createArrowFunction(undefined, undefined, parameters, undefined, undefined, body);
  const declarations = [factory.createVariableDeclaration(name, undefined, undefined, arrow)];
  const exports = modifiers?.map(({ kind }) => factory.createModifier(kind));
  const list = factory.createVariableDeclarationList(declarations, ts.NodeFlags.Const);
  return ts.setCommentRange(factory.createVariableStatement(exports, list), original);
}

/** `const [a, b] = [x, y]` becomes `const a = x, b = y`. */
export function separateDeclarations(context) {
  function visit(node) {
    const visited = ts.visitEachChild(node, visit, context);
    if (!ts.isVariableDeclaration(visited) || !pairsUp(visited)) return visited;
    const { name, initializer } = visited;
    return name.elements.map((element, i) =>
      factory.createVariableDeclaration(element.name, undefined, undefined, initializer.elements[i]),
    );
  }
  return visit;
}

function pairsUp({ name, initializer }) {
  if (!ts.isArrayBindingPattern(name) || !initializer || !ts.isArrayLiteralExpression(initializer)) return false;
  const isPlainName = (element) =>
    ts.isBindingElement(element) && ts.isIdentifier(element.name) && !element.initializer && !element.dotDotDotToken;
  const isOneValue = (element) => !ts.isSpreadElement(element) && !ts.isOmittedExpression(element);
  return (
    name.elements.length === initializer.elements.length &&
    name.elements.every(isPlainName) &&
    initializer.elements.every(isOneValue)
  );
}

/** A field that the constructor assigns need not be declared as well. */
export function undeclareFields(context) {
  function visit(node) {
    const isParameter = ts.isPropertyDeclaration(node) && ts.isParameter(ts.getOriginalNode(node));
    return isParameter ? undefined : ts.visitEachChild(node, visit, context);
  }
  return visit;
}
