// node examples/browser/serve.js: bundles the planner, and serves a page that plans as you type.
import { fileURLToPath } from 'node:url';
import { context } from 'esbuild';

const folder = fileURLToPath(new URL('.', import.meta.url));
const bundler = await context({
  entryPoints: [`${folder}planner.js`],
  outdir: folder,
  allowOverwrite: true,
  write: false,
  bundle: true,
  format: 'esm',
});
const { port } = await bundler.serve({ servedir: folder, host: '127.0.0.1' });
console.log(`http://127.0.0.1:${port}/`);
