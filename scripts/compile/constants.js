// Puts the values of constants in their places: `Binding.Atom` becomes `8`. A bundler then drops the declarations.
import ts from 'typescript';

/** A longer value is shorter by its name, unless it is used only once. */
const MAX_REPEATED_LENGTH = 5;

export function inlineConstants(checker) {
  return (context) => (file) => {
    const mentions = countIdentifiers(file);
    function visit(node) {
      if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isTypeNode(node)) return node;
      const declaration = isReference(node) ? constantDeclaration(node, checker) : undefined;
      const value = declaration?.initializer;
      if (!value || !isPrimitive(value)) return ts.visitEachChild(node, visit, context);
      // One mention is the declaration.
      const isUsedOnce = ts.isIdentifier(node) && isLocalTo(file, declaration) && mentions.get(node.text) === 2;
      return isUsedOnce || value.text.length <= MAX_REPEATED_LENGTH ? copyOf(value) : node;
    }
    return ts.visitEachChild(file, visit, context);
  };
}

function countIdentifiers(node, counts = new Map()) {
  if (ts.isIdentifier(node)) counts.set(node.text, (counts.get(node.text) ?? 0) + 1);
  ts.forEachChild(node, (child) => void countIdentifiers(child, counts));
  return counts;
}

function isReference(node) {
  if (ts.isPropertyAccessExpression(node)) return ts.isIdentifier(node.expression);
  return ts.isIdentifier(node) && node.parent.name !== node && node.parent.propertyName !== node;
}

/** That of a module's constant, or of a member of one that is `as const`. */
function constantDeclaration(reference, checker) {
  const symbol = checker.getSymbolAtLocation(reference);
  const target = symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const declaration = target?.valueDeclaration;
  if (!declaration || isModuleConstant(declaration)) return declaration;
  if (!ts.isPropertyAccessExpression(reference)) return undefined;
  // The member's type is not enough, as another object may have that type too.
  const owner = constantDeclaration(reference.expression, checker)?.initializer;
  const isReadOnly = owner && ts.isAsExpression(owner) && ts.isConstTypeReference(owner.type);
  return isReadOnly && declaration.parent === owner.expression ? declaration : undefined;
}

function isModuleConstant(declaration) {
  if (!ts.isVariableDeclaration(declaration)) return false;
  const list = declaration.parent;
  return (list.flags & ts.NodeFlags.Const) !== 0 && ts.isSourceFile(list.parent.parent);
}

function isLocalTo(file, declaration) {
  const isExported = ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Export;
  return !isExported && declaration.getSourceFile() === ts.getOriginalNode(file);
}

function isPrimitive(node) {
  return ts.isNumericLiteral(node) || ts.isBigIntLiteral(node) || ts.isStringLiteralLike(node);
}

function copyOf(literal) {
  if (ts.isNumericLiteral(literal)) return ts.factory.createNumericLiteral(literal.text);
  if (ts.isBigIntLiteral(literal)) return ts.factory.createBigIntLiteral(literal.text);
  return ts.factory.createStringLiteral(literal.text);
}
