// Prints a fact a line about the exports of the package in the folder that is its argument.
// A union has a line for each alternative, so that one more is an addition and not a change.
import { createRequire } from "node:module";
import { join } from "node:path";

const folder = process.argv[2];
const ts = createRequire(join(folder, "package.json"))("typescript");
const entry = join(folder, "src/index.ts");
// Types are taken as they are spelt, so the standard library need not be loaded.
const program = ts.createProgram([entry], { strict: true, noLib: true, types: [] });
const checker = program.getTypeChecker();

// Programs only hand these back as they got them, so they may gain members.
const HANDED_BACK = ["Highlight", "Rejection"];

const facts = new Set();
// The names of the types that programs pass in. A member that one of these requires cannot be new.
const inputs = new Set();

function isPublic(node) {
  const isInternal = ts.getJSDocTags(node).some((tag) => tag.tagName.text === "internal");
  const modifiers = ts.getCombinedModifierFlags(node);
  const isHidden = modifiers & ts.ModifierFlags.NonPublicAccessibilityModifier;
  return !isInternal && !isHidden && !(node.name && ts.isPrivateIdentifier(node.name));
}

function alternatives(node) {
  if (ts.isParenthesizedTypeNode(node)) {
    return alternatives(node.type);
  }
  return ts.isUnionTypeNode(node) ? node.types.flatMap(alternatives) : [node];
}

function noteInputs(node) {
  if (ts.isIdentifier(node) && !HANDED_BACK.includes(node.text)) {
    inputs.add(node.text);
  } else if (!ts.isFunctionTypeNode(node)) {
    ts.forEachChild(node, noteInputs);
  }
}

function isOptional(symbol) {
  return (symbol.flags & ts.SymbolFlags.Optional) !== 0;
}

/** Inputs of several shapes are told apart by what each requires. */
function describeShapes(owner, node, isInput, hasSiblings) {
  const type = checker.getTypeFromTypeNode(node);
  const shapes = type.isUnion() ? type.types : [type];
  for (const shape of shapes) {
    const required = shape.getProperties().filter((member) => !isOptional(member));
    const label = `{${required.map((member) => member.name).sort()}}`;
    const needsLabel = isInput && (hasSiblings || shapes.length > 1);
    describeMembers(needsLabel ? owner + label : owner, shape, isInput);
  }
}

/** `string & {}` is an intersection too, but stands for any word. */
function isShape(node) {
  if (ts.isIntersectionTypeNode(node)) {
    return node.types.every((part) => part.kind !== ts.SyntaxKind.StringKeyword);
  }
  return ts.isTypeLiteralNode(node);
}

/** `claim` begins each fact, and `owner` names the members of a type that has no name. */
function describeType(claim, owner, node, isInput) {
  const choices = alternatives(node);
  for (const choice of choices) {
    const isArray = ts.isArrayTypeNode(choice);
    const [inner] = isArray ? alternatives(choice.elementType) : [choice];
    const suffix = isArray ? "[]" : "";
    if (isShape(inner)) {
      facts.add(`${claim}: object${suffix}`);
      describeShapes(owner + suffix, inner, isInput, choices.length > 1);
    } else {
      facts.add(`${claim}: ${choice.getText().replace(/\bT\./g, "").replace(/\s+/g, " ")}`);
    }
  }
  if (isInput) {
    noteInputs(node);
  }
}

function describeCall(owner, declaration) {
  facts.add(owner);
  declaration.parameters.forEach((parameter, place) => {
    const verb = parameter.questionToken || parameter.initializer ? "accepts" : "requires";
    const name = `argument ${place + 1}`;
    describeType(`${owner} ${verb} ${name}`, `${owner}[${name}]`, parameter.type, true);
  });
  if (declaration.type) {
    describeType(`${owner} returns`, `${owner}[result]`, declaration.type, false);
  }
}

function describeMethod(owner, declarations) {
  // Programs do not see the signature of an overloaded method's body.
  const overloads = declarations.filter((declaration) => !declaration.body);
  for (const declaration of overloads.length > 0 ? overloads : declarations) {
    describeCall(owner, declaration);
  }
}

function verbOf(member, isInput) {
  if (isInput) {
    return isOptional(member) ? "accepts" : "requires";
  }
  return isOptional(member) ? "may have" : "has";
}

function describeMembers(owner, type, isInput) {
  for (const member of type.getProperties()) {
    const [declaration] = member.declarations;
    const claim = `${owner} ${verbOf(member, isInput)} ${member.name}`;
    if (!member.declarations.every(isPublic)) {
      continue;
    }
    if (ts.isMethodDeclaration(declaration)) {
      describeMethod(`${owner}.${member.name}()`, member.declarations);
    } else if (declaration.type) {
      describeType(claim, `${owner}.${member.name}`, declaration.type, isInput);
    } else {
      facts.add(claim);
    }
  }
}

function describeClass(name, declaration) {
  for (const clause of declaration.heritageClauses ?? []) {
    facts.add(`${name} ${clause.getText()}`);
  }
  for (const each of declaration.members.filter(ts.isConstructorDeclaration).filter(isPublic)) {
    describeCall(`${name}()`, each);
  }
}

function isValue(exported, symbol) {
  const isTypeOnly = exported.declarations.some(ts.isTypeOnlyExportDeclaration);
  return !isTypeOnly && (symbol.flags & ts.SymbolFlags.Value) !== 0;
}

function describeExport(exported) {
  const name = exported.name;
  const isAlias = exported.flags & ts.SymbolFlags.Alias;
  const symbol = isAlias ? checker.getAliasedSymbol(exported) : exported;
  const [declaration] = symbol.declarations;
  facts.add(name);
  if (isValue(exported, symbol)) {
    facts.add(`${name} is a value`);
  }
  if (ts.isFunctionDeclaration(declaration)) {
    describeMethod(`${name}()`, symbol.declarations);
  } else if (ts.isTypeAliasDeclaration(declaration)) {
    describeType(`${name} may be`, name, declaration.type, inputs.has(name));
  } else if (ts.isClassDeclaration(declaration)) {
    describeClass(name, declaration);
    describeMembers(name, checker.getDeclaredTypeOfSymbol(symbol), false);
  } else {
    describeMembers(name, checker.getDeclaredTypeOfSymbol(symbol), inputs.has(name));
  }
}

const exported = checker.getExportsOfModule(
  checker.getSymbolAtLocation(program.getSourceFile(entry)),
);
// An input's members are inputs too, so this goes on until a round finds no more.
let known;
do {
  known = inputs.size;
  facts.clear();
  exported.forEach(describeExport);
} while (inputs.size > known);
console.log([...facts].join("\n"));
