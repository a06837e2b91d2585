// A bundle's top-level statements, with what it takes to reorder them.
import ts from 'typescript';

/** The share of the characters, blanks aside, that is left after minifying. */
const MINIFIED_SHARE = 0.72;
const MINIFIED_NAME_LENGTH = 3;

/**
 * One for each declaration, and for each other statement. `effect` does what `text` does, to variables that exist already.
 * `words` are those that still tell it from others once it is minified, each with its length then.
 */
export function statementsOf(file) {
  const statements = file.statements.filter((node) => !ts.isExportDeclaration(node)).flatMap(separated);
  const names = new Set(statements.flatMap(({ declares }) => declares));
  return statements.map((statement) => ({
    ...statement,
    words: wordsOf(statement.node, names),
    size: statement.text.replace(/\s+/g, '').length * MINIFIED_SHARE,
  }));
}

function separated(node) {
  if (ts.isVariableStatement(node)) {
    return node.declarationList.declarations.map((declaration) => ({
      node: declaration,
      declares: namesIn(declaration.name),
      text: `var ${declaration.getText()};`,
      effect: `(${declaration.getText()}${declaration.initializer ? '' : ' = undefined'})`,
    }));
  }
  const text = node.getText();
  if (!ts.isFunctionDeclaration(node)) return [{ node, declares: [], text, effect: text }];
  return [{ node, declares: [node.name.text], text, effect: `${node.name.text} = ${text}`, isHoisted: true }];
}

function namesIn(pattern) {
  return ts.isIdentifier(pattern)
    ? [pattern.text]
    : pattern.elements.flatMap(({ name }) => (name ? namesIn(name) : []));
}

/** Local variables are left out, as all of them get the same few names. */
function wordsOf(node, topLevelNames, words = new Map()) {
  if (!ts.isIdentifier(node)) for (const word of node.text?.match(/\w{2,}/g) ?? []) words.set(word, word.length);
  else if (isPropertyName(node)) words.set(node.text, node.text.length);
  else if (topLevelNames.has(node.text)) words.set(`var ${node.text}`, MINIFIED_NAME_LENGTH);
  ts.forEachChild(node, (child) => void wordsOf(child, topLevelNames, words));
  return words;
}

function isPropertyName(node) {
  const { parent } = node;
  if (ts.isBindingElement(parent))
    return ts.isObjectBindingPattern(parent.parent) && (parent.propertyName ?? parent.name) === node;
  return parent.name === node && !ts.isParameter(parent) && !ts.isVariableDeclaration(parent);
}
