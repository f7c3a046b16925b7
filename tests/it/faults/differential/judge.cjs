// Reads JavaScript with TypeScript's compiler. judge.rs has the protocol.
"use strict";

const readline = require("node:readline");
const ts = require(`${process.argv[2]}/node_modules/typescript`);

/** Undefined, declared twice, used before its declaration, or a constant that is assigned to. */
const FAULT =
  /^Cannot (find name|redeclare) '.*?'|^Duplicate id.*|.* before its decl|.* a constant/;
const OPTIONS = {
  allowJs: true,
  checkJs: true,
  noLib: true,
  noResolve: true,
  types: [],
  target: ts.ScriptTarget.ESNext,
};

function read(text) {
  const file = ts.createSourceFile("edited.js", text, ts.ScriptTarget.Latest, true);
  if (file.parseDiagnostics.length > 0) return null;
  const host = { ...ts.createCompilerHost(OPTIONS), getSourceFile: () => file };
  const program = ts.createProgram(["edited.js"], OPTIONS, host);
  const isInCode = ({ start }) => !(ts.getTokenAtPosition(file, start).flags & ts.NodeFlags.JSDoc);
  const faults = program
    .getSemanticDiagnostics(file)
    .filter(isInCode)
    .flatMap(({ messageText }) => FAULT.exec(messageText.messageText ?? messageText)?.[0] ?? []);
  const imports = file.statements.filter(ts.isImportDeclaration).flatMap(importedNames);
  return { tree: shape(file), imports, faults };
}

function importedNames({ importClause, moduleSpecifier }) {
  const { name, namedBindings } = importClause ?? {};
  const names = [
    name,
    namedBindings?.name,
    ...(namedBindings?.elements ?? []).map((at) => at.name),
  ];
  return names.filter(Boolean).map(({ text }) => `${text} from ${moduleSpecifier.text}`);
}

function shape(node) {
  if (ts.isImportDeclaration(node) || ts.isEmptyStatement(node)) return "";
  if (ts.isParenthesizedExpression(node)) return shape(node.expression);
  // Formatters add and drop the quotes around a key.
  if (node.parent?.name === node && node.text !== undefined) return `(${node.text})`;
  const children = [];
  ts.forEachChild(node, (child) => void children.push(shape(child)));
  const text = ts.isSourceFile(node) ? "" : (node.text ?? node.operator ?? "");
  const keyword = ts.isVariableDeclarationList(node) ? node.flags & ts.NodeFlags.BlockScoped : "";
  return `(${node.kind} ${text}${keyword}${children.join("")})`;
}

readline
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify(read(JSON.parse(line)))));
