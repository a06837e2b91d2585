// Writes a function or a table in the one place that mentions it, if that is another table. It then needs no name.
import ts from 'typescript';

/** For a bundle by esbuild, in which no local variable has the name of a top-level one. An export is a mention too. */
export function withTablesInlined(file) {
  const mentions = mentionsIn(file);
  const declarations = file.statements
    .filter(ts.isVariableStatement)
    .flatMap((node) => node.declarationList.declarations);
  const values = new Map();
  for (const { name, initializer } of declarations) {
    const [only, ...others] = mentions.get(name.text) ?? [];
    if (only && others.length === 0 && isEntry(only) && initializer && isInert(initializer))
      values.set(only, initializer);
  }

  function textOf(node) {
    const inside = [...values.keys()].filter(({ pos, end }) => node.pos <= pos && end <= node.end);
    let text = file.text.slice(node.pos, node.end);
    for (const mention of inside.sort((a, b) => b.pos - a.pos)) {
      const key = ts.isShorthandPropertyAssignment(mention.parent) ? `${mention.text}: ` : '';
      const [before, after] = [text.slice(0, mention.getStart() - node.pos), text.slice(mention.end - node.pos)];
      text = `${before}${key}(${textOf(values.get(mention))})${after}`;
    }
    return text;
  }
  const inlined = new Set(values.values());
  const texts = file.statements.flatMap((statement) => {
    if (!ts.isVariableStatement(statement)) return statement.getText();
    const left = statement.declarationList.declarations.filter(({ initializer }) => !inlined.has(initializer));
    return left.map((declaration) => `var ${textOf(declaration)};`);
  });
  return texts.join('\n');
}

function mentionsIn(node, mentions = new Map()) {
  if (ts.isIdentifier(node) && isMention(node)) mentions.set(node.text, [...(mentions.get(node.text) ?? []), node]);
  ts.forEachChild(node, (child) => void mentionsIn(child, mentions));
  return mentions;
}

function isMention(identifier) {
  const { parent } = identifier;
  if (ts.isShorthandPropertyAssignment(parent) || ts.isExportSpecifier(parent)) return true;
  return parent.name !== identifier && parent.propertyName !== identifier;
}

/** Whether it is read at most once, while a top-level variable is initialized. */
function isEntry(mention) {
  const owner = ts.findAncestor(
    mention,
    (node) => ts.isFunctionLike(node) || ts.isClassLike(node) || ts.isStatement(node),
  );
  const { parent } = mention;
  const isOperand =
    ts.isBinaryExpression(parent) || ts.isPrefixUnaryExpression(parent) || ts.isPostfixUnaryExpression(parent);
  return ts.isVariableStatement(owner) && ts.isSourceFile(owner.parent) && !isOperand;
}

/** Whether it calls nothing when it is evaluated, so that it does not matter when that is. */
function isInert(node) {
  if (ts.isFunctionLike(node)) return true;
  if (ts.isCallLikeExpression(node) && !ts.isBinaryExpression(node)) return false;
  return !ts.isClassLike(node) && !ts.forEachChild(node, (child) => !isInert(child));
}
