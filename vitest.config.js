import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const project = (name, include, more = {}) => ({ extends: true, test: { name, include: [include], ...more } });

export default defineConfig({
  test: {
    // By default one core is left idle, which on two cores doubles the time.
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
    env: {
      XDG_CACHE_HOME: fileURLToPath(new URL('node_modules/.cache', import.meta.url)),
      AWS_EC2_METADATA_DISABLED: 'true',
    },
    projects: [
      project('main', 'test/**/*.test.ts', { exclude: ['test/{browser,engines,install}/**'] }),
      // These need their browser, or the npm registry.
      project('chromium', 'test/browser/*.test.ts'),
      project('firefox', 'test/browser/*.test.ts', { env: { TEST_BROWSER: 'firefox' } }),
      project('install', 'test/install/*.test.ts'),
    ],
  },
});
