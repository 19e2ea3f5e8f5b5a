// scripts/check-packages installs the linter, and runs it on a copy of every script.

import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default [
  js.configs.recommended,
  ...typescript.configs.recommendedTypeChecked.map((config) => ({ ...config, files: ['**/*.ts'] })),
  { files: ['**/*.ts'], languageOptions: { parserOptions: { projectService: true } } },
  { files: ['**/*.jsx'], languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } } },
  { ignores: ['service/**'], languageOptions: { globals: globals.node } },
  { files: ['service/**'], languageOptions: { globals: globals.browser } },
];
