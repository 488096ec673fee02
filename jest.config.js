module.exports = {
  modulePathIgnorePatterns: ['<rootDir>/dist/', '<rootDir>/.nx/'],
  // One more than two cores, since tests spend much of their time waiting for leases, polls and servers.
  maxWorkers: 3,
  globalSetup: '<rootDir>/testing/libraries/set-up.js',
  testSequencer: '<rootDir>/testing/sequencer.js',
  testMatch: ['**/*.test.ts'],
  testEnvironment: '<rootDir>/testing/environment.js',
  testEnvironmentOptions: { customExportConditions: ['source', 'node'] },
  // Only a test that hangs is to meet this. A wait in vain ends sooner, and says for what.
  testTimeout: 300_000,
  // A lazy import names the compiled file, which the tests have only as TypeScript.
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  // Nest is published as ES modules only, which Jest cannot load on Node 20 without a transform.
  transformIgnorePatterns: ['/node_modules/(?!@nestjs/)'],
  transform: {
    '\\.[jt]s$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2023',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true },
        },
      },
    ],
  },
};
