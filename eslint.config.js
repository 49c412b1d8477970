import js from '@eslint/js';
import stylistic from '@stylistic/eslint-plugin';
import globals from 'globals';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  stylistic.configs.customize({ semi: true, braceStyle: '1tbs', arrowParens: true }),
  {
    rules: {
      '@stylistic/max-len': ['error', { code: 100 }],
      'eqeqeq': 'error',
      'no-shadow': 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      'prefer-const': 'error',
    },
  },
  {
    files: ['user/**'],
    languageOptions: { globals: globals.browser },
    rules: {
      // Names from a profile must never be parsed as markup.
      'no-restricted-properties': ['error', { property: 'innerHTML' }, { property: 'outerHTML' },
        { property: 'insertAdjacentHTML' }],
    },
  },
  {
    files: ['tests/**', 'scripts/**'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
