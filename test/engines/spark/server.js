// Gives the tests a server, as `inject('spark')`: the one that COPPICE_SPARK names, or else one of their own.
import { startSpark } from '../../../scripts/spark-server.js';

export default async function setup({ provide }) {
  const server = process.env.COPPICE_SPARK ? { url: process.env.COPPICE_SPARK } : await startSpark();
  provide('spark', server.url);
  return () => server.stop?.();
}
