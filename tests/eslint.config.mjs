import js from '@eslint/js';
import globals from 'globals';

const markupSinks = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'srcdoc'];

export default [
  js.configs.recommended,
  {
    files: ['gateway/dashboard/app/**/*.js'],
    languageOptions: { globals: { ...globals.browser, Chart: 'readonly' } },
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', 120],
      'no-console': 'error',
      'no-eval': 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      'no-restricted-properties': ['error', ...markupSinks.map((property) => (
        { property, message: "Users' text must stay text: build elements with h()." }))],
    },
  },
];
