// node --max-old-space-size=1024 bench/limits.js [pattern]
// CPU time to plan, write and explain each large query, at its full size and at a tenth, and to refuse what is too large.
import { Catalog, Planner } from '../dist/index.js';
import { EXCESS } from '../test/limits/excess.js';
import { DOUBLING, SCHEMA, SHAPES } from '../test/limits/shapes.js';
import { times } from './support.js';

const wanted = new RegExp(process.argv[2] ?? '');
const catalog = Catalog.fromDdl(SCHEMA);

async function cpuSeconds(work) {
  // What the planner holds for one task is let go first.
  await Promise.resolve();
  const start = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}

function plan({ ddl = '', sql = 'SELECT 1', params, options }) {
  const query = new Planner(Catalog.fromDdl(ddl).merge(catalog), options).plan(sql, { params });
  return [query.toSql(), query.explain(), query.scans, query.columns];
}

function timeOf({ ddl, sql, params, options }, size) {
  const input = { ddl: ddl?.(size), sql: sql(size), params: params?.(size), options };
  return cpuSeconds(() => plan(input));
}

console.log('| Query | Size | CPU time | At a tenth | Ratio |\n| --- | --: | --: | --: | --: |');
for (const [name, shape] of Object.entries({ ...SHAPES, ...DOUBLING }).filter(([name]) => wanted.test(name))) {
  // The first run compiles the code that this shape takes.
  await timeOf(shape, shape.size / 10);
  const [tenth, full] = [await timeOf(shape, shape.size / 10), await timeOf(shape, shape.size)];
  const size = shape.size.toLocaleString('en');
  console.log(`| ${name} | ${size} | ${full.toFixed(2)} s | ${tenth.toFixed(2)} s | ${times(full / tenth)} |`);
}

const refusals = [];
for (const [limit, cases] of Object.entries(EXCESS)) {
  for (const [name, make] of Object.entries(cases).filter(([name]) => wanted.test(`${limit} ${name}`))) {
    const input = make();
    const seconds = await cpuSeconds(() => {
      try {
        plan(input);
      } catch (error) {
        if (error.code === 'limit') return;
      }
      throw new Error(`${name} is not refused as too large`);
    });
    refusals.push({ seconds, line: `${name} (${limit}) is refused in ${seconds.toFixed(2)} s` });
  }
}
for (const { line } of refusals.sort((a, b) => b.seconds - a.seconds).slice(0, 5)) console.log(line);
console.log(`Peak resident memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
