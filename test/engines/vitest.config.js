import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const root = fileURLToPath(new URL('../..', import.meta.url));

const project = (name, test) => ({
  root,
  test: {
    name,
    include: [`test/engines/${name}/**/*.test.ts`],
    // The first run installs the engine.
    testTimeout: 600_000,
    hookTimeout: 600_000,
    env: {
      XDG_CACHE_HOME: `${root}node_modules/.cache`,
      AWS_EC2_METADATA_DISABLED: 'true',
    },
    ...test,
  },
});

export default defineConfig({
  root,
  test: {
    fileParallelism: false,
    projects: [
      project('catalog'),
      project('datafusion'),
      project('delta'),
      project('dumps'),
      project('iceberg'),
      project('postgres'),
      project('s3'),
      project('spark', { globalSetup: 'test/engines/spark/server.js' }),
    ],
  },
});
