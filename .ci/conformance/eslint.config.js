import js from "@eslint/js";
import globals from "globals";

// It is run from the repository's root.
export default [
  js.configs.recommended,
  { files: [".ci/**", "bench/**"], languageOptions: { globals: globals.node } },
  { files: ["assets/**"], languageOptions: { globals: globals.browser } },
];
