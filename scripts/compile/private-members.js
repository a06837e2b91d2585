// Gives each class's private members names of one letter. The compiler has proved that only the class uses them.
import ts from 'typescript';

const { factory } = ts;

/** The commonest come first, as they compress best. */
const LETTERS = [...'etnrsoiaculmdpfhgybvwkxjqz'];

/** `kept` are the classes that users may extend. It runs on JavaScript, where a parameter's field is spelled out. */
export function shortenPrivateMembers(checker, kept) {
  return (context) => {
    function visit(node) {
      const visited = ts.visitEachChild(node, visit, context);
      const written = ts.getOriginalNode(node);
      if (!ts.isClassDeclaration(node) || written.heritageClauses?.some(isExtends) || kept.has(written)) return visited;
      return renameIn(visited, written, checker, context);
    }
    return visit;
  };
}

function isExtends({ token }) {
  return token === ts.SyntaxKind.ExtendsKeyword;
}

function isPrivate(declaration) {
  return (ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Private) !== 0;
}

function renameIn(compiled, written, checker, context) {
  const members = checker.getTypeAtLocation(written).getProperties();
  const letters = LETTERS.filter((letter) => !members.some(({ name }) => name === letter));
  const hidden = members.filter(({ valueDeclaration }) => isPrivate(valueDeclaration));
  const names = new Map(hidden.map(({ name }, i) => [name, letters[i]]));

  /** Another object's member may have the same name. Only for a parameter's field does the compiler write a `this`. */
  function newName(name, owner) {
    if (!names.has(name.text)) return undefined;
    const source = ts.getParseTreeNode(owner);
    if (!source) return owner.kind === ts.SyntaxKind.ThisKeyword ? names.get(name.text) : undefined;
    const type = checker.getApparentType(checker.getNonNullableType(checker.getTypeAtLocation(source)));
    const declaration = type.getProperty(name.text)?.valueDeclaration;
    return hidden.some((member) => member.valueDeclaration === declaration) ? names.get(name.text) : undefined;
  }

  function visit(node, parent) {
    const renamed = ts.isIdentifier(node) && parent.name === node && memberName(node, parent);
    if (renamed) return factory.createIdentifier(renamed);
    const visited = ts.visitEachChild(node, (child) => visit(child, node), context);
    const isDestructured = ts.isBindingElement(node) && ts.isObjectBindingPattern(parent) && !node.dotDotDotToken;
    const key = isDestructured && newName(node.propertyName ?? node.name, parent);
    return key ? factory.createBindingElement(undefined, key, visited.name, visited.initializer) : visited;
  }

  function memberName(name, parent) {
    if (ts.isPropertyAccessExpression(parent)) return newName(name, parent.expression);
    return compiled.members.includes(parent) && names.get(name.text);
  }

  return visit(compiled);
}
