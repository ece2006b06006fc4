// Run in client-ts. Prints each export of the package, and each public member of one, on a line of its own.

const { resolve } = require("node:path");
const ts = require(resolve("node_modules/typescript"));
const { name, exports: entries } = require(resolve("package.json"));

const { fileNames, options } = ts.getParsedCommandLineOfConfigFile(resolve("src/tsconfig.json"), {}, ts.sys);
const program = ts.createProgram(fileNames, options);
const checker = program.getTypeChecker();

function isPublic(member) {
  const declaration = member.declarations?.[0];
  if (!declaration || declaration.getSourceFile().fileName.includes("/node_modules/")) return false;
  const isHidden = ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.NonPublicAccessibilityModifier;
  return !isHidden && !member.name.startsWith("#");
}

for (const [path, built] of Object.entries(entries)) {
  const source = program.getSourceFile(resolve(built.default.replace("dist", "src").replace(/js$/, "ts")));
  for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(source))) {
    const place = `${name}${path.slice(1)} ${exported.name}`;
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const members = checker.getPropertiesOfType(checker.getDeclaredTypeOfSymbol(symbol)).filter(isPublic);
    console.log([place, ...members.map((member) => `${place}.${member.name}`)].join("\n"));
  }
}
