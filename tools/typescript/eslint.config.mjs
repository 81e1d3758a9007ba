// For all the TypeScript and JavaScript in the repository. tools/check runs it from the top.
// The rules that need types are left out: they more than double the time, and tsc runs as well.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  ...typescript.configs.strict,
  // Scripts for Node say which kind of module they are; the others belong to web pages.
  { files: ["**/*.{mjs,cjs}"], languageOptions: { globals: globals.node } },
  { files: ["**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.{cjs,cts}"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  { rules: { curly: "error", eqeqeq: "error", "max-len": ["error", 100] } },
];
