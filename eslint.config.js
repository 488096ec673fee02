const js = require('@eslint/js');
const nx = require('@nx/eslint-plugin');
const { defineConfig, globalIgnores } = require('eslint/config');
const globals = require('globals');
const tseslint = require('typescript-eslint');

const TESTS = ['**/*.test.{ts,tsx,js}', '**/testing/**'];
const QUEUES = ['ioredis', 'ioredis/*', 'bullmq', 'bullmq/*', '@nestjs/bullmq'];
const NEST = ['@nestjs/*'];

/** Each layer is a tag in a project.json, and may use the layers listed for it. */
const LAYERS = {
  core: { uses: [], bans: [...QUEUES, ...NEST] },
  expressions: { uses: ['core'], bans: [...QUEUES, ...NEST] },
  settings: { uses: ['core'], bans: [...QUEUES, ...NEST] },
  http: { uses: ['core'], bans: [...QUEUES, ...NEST] },
  formats: { uses: ['core', 'expressions', 'settings'], bans: [...QUEUES, ...NEST] },
  connectors: { uses: ['core', 'expressions', 'settings', 'http', 'formats'], bans: [...QUEUES, ...NEST] },
  config: { uses: ['core', 'expressions', 'settings', 'http', 'formats', 'connectors'], bans: [...QUEUES, ...NEST] },
  mapping: { uses: ['core', 'expressions', 'formats', 'connectors', 'config'], bans: [...QUEUES, ...NEST] },
  batching: { uses: ['core', 'formats', 'connectors', 'config', 'mapping'], bans: [...QUEUES, ...NEST] },
  store: { uses: ['core', 'formats', 'connectors', 'config', 'batching'], bans: NEST },
  alerts: { uses: ['core', 'http', 'config', 'store'], bans: [...QUEUES, ...NEST] },
  runtime: { uses: ['lib'] },
  service: { uses: ['lib'], bans: QUEUES },
  console: { uses: ['service'], bans: [...QUEUES, ...NEST] },
  cli: { uses: ['lib', 'service'], bans: QUEUES },
};

// Nx lets nothing import an application, so the services are library projects and the cli is the one application.
const depConstraints = Object.entries(LAYERS).map(([layer, { uses, bans }]) => ({
  sourceTag: `layer:${layer}`,
  onlyDependOnLibsWithTags: uses.map((used) => `layer:${used}`),
  ...(bans && { bannedExternalImports: bans }),
}));

module.exports = defineConfig(
  globalIgnores(['**/dist/', '**/.millrace/', '.nx/', 'coverage/']),
  js.configs.recommended,
  tseslint.configs.strict,
  {
    languageOptions: { globals: globals.node },
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'max-lines': ['error', 400],
      // The output is CommonJS, and a heavy module is required where it is first needed.
      '@typescript-eslint/no-require-imports': 'off',
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  { files: ['**/*.{js,cjs}'], ignores: ['apps/console/**'], languageOptions: { sourceType: 'commonjs' } },
  { files: ['apps/console/**'], languageOptions: { globals: globals.browser } },
  { files: [...TESTS, 'e2e/**'], languageOptions: { globals: globals.jest } },
  {
    files: ['{apps,libs}/*/src/**/*.{ts,tsx}'],
    ignores: TESTS,
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: __dirname } },
    plugins: { '@nx': nx },
    rules: {
      // An interface may promise what one implementation has at once.
      '@typescript-eslint/require-await': 'off',
      // Nx applies this only when it has the project graph, which `npm run lint` gives it.
      '@nx/enforce-module-boundaries': [
        'error',
        { allow: ['#package'], checkDynamicDependenciesExceptions: ['#.*'], depConstraints },
      ],
    },
  },
);
