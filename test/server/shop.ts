import { join } from 'node:path';
import { makeLake } from '../support/fixtures.js';

const STORES = "SELECT i::INT AS id, ['north', 'south', 'east', NULL][i + 1] AS region FROM range(4) t(i)";
const salesOf = (day) => `SELECT ${day}00 + i AS id, (i % 4)::INT AS store_id, (i * 0.25)::DECIMAL(9,2) AS price,
  TIMESTAMP '2023-01-0${day}' + to_minutes(i * 14) AS ts, ['US', 'DE', NULL][i % 3 + 1] AS country FROM range(100) t(i)`;

/** Four stores, and 100 sales on each of three days. */
export async function writeShop() {
  const days = [1, 2, 3].map((day) => [`sales/dt=2023-01-0${day}/part.parquet`, salesOf(day)]);
  const root = await makeLake({ 'stores.parquet': STORES, ...Object.fromEntries(days) });
  return { root, tables: { stores: join(root, 'stores.parquet'), sales: join(root, 'sales') } };
}
