// The rewrites that make the core smaller once it is bundled. A minifier lacks the types to make them.
import ts from 'typescript';
import { inlineConstants } from './constants.js';
import { arrowFunctions, separateDeclarations, undeclareFields } from './declarations.js';
import { shortenPrivateMembers } from './private-members.js';

/** The transformers for the modules behind an entry point. */
export function compacting(program, entry) {
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(entry));
  const targets = exported.map((symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
  );
  // A subclass may have private members of its own.
  const extensible = new Set([...targets.map(({ valueDeclaration }) => valueDeclaration), ...baseClasses(program)]);
  return {
    before: [inlineConstants(checker)],
    after: [shortenPrivateMembers(checker, extensible), undeclareFields, separateDeclarations, arrowFunctions],
  };
}

function baseClasses(program) {
  const checker = program.getTypeChecker();
  const bases = [];
  function visit(node) {
    const isExtends = ts.isHeritageClause(node) && node.token === ts.SyntaxKind.ExtendsKeyword;
    if (isExtends) bases.push(checker.getTypeAtLocation(node.types[0]).symbol?.valueDeclaration);
    ts.forEachChild(node, visit);
  }
  for (const name of program.getRootFileNames()) visit(program.getSourceFile(name));
  return bases;
}

/** The modules that an entry point loads. */
export function modulesOf(entry, checker, found = new Set()) {
  found.add(entry);
  for (const { moduleSpecifier, importClause, isTypeOnly } of entry.statements) {
    if (!moduleSpecifier || isTypeOnly || importClause?.isTypeOnly) continue;
    const imported = checker.getSymbolAtLocation(moduleSpecifier)?.valueDeclaration;
    if (imported && !found.has(imported)) modulesOf(imported, checker, found);
  }
  return found;
}
