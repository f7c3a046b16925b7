import { createRequire } from "node:module";

const fromToolbox = createRequire(new URL("../../../../.toolbox/node/", import.meta.url));

export default [
  ...fromToolbox("typescript-eslint").configs.strict,
  {
    rules: {
      eqeqeq: "error",
      "no-shadow": "error",
      "no-unreachable": "error",
      "prefer-const": "error",
      // CommonJS runs in order, so files can be read before their functions are intercepted.
      "@typescript-eslint/no-require-imports": "off",
      "@typescript-eslint/no-dynamic-delete": "off",
    },
  },
];
