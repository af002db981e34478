// ESLint's recommended rules, for all the JavaScript. `make lint-scripts` runs it.
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  { ignores: ['build/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['sim/report/html/*.js'], languageOptions: { globals: globals.browser } },
];
