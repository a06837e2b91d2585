/** A plan as one page that needs nothing but itself. The script in `browser/` draws it, and sets users' text as text. */
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import { htmlEscape } from 'escape-goat';
import prettyBytes from 'pretty-bytes';
import { packageFile } from '../../storage/package-files.js';
import { zip } from '../../common/collections.js';
import { escapeLines } from '../../explain/controls.js';
import type { OperatorDescription } from '../../explain/json.js';
import type { PartitionVerdict } from '../../explain/partitions.js';
import type { ScanDescription } from '../../planner/query.js';
import type { Dialect } from '../../syntax/ast.js';
import { count, counted } from '../../common/counts.js';
import { sharesRead, trafficText } from '../shares.js';
import { type Explained, reportOf } from '../report.js';
import { codeOf } from './code.js';
import type { PageData, TableMap } from './data.js';
import { layOut } from './layout.js';

const ENGINE_NAMES = { duckdb: 'DuckDB', spark: 'Spark' };

export async function pageOf(explained: Explained, dialect: Dialect | undefined): Promise<string> {
  const [script, style] = await Promise.all([asset('main.js'), asset('style.css')]);
  const data = dataOf(explained, dialect);
  const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; base-uri 'none'; form-action 'none'`;
  const plainText = [explained.sql, explained.query.explain()];
  // The verdicts on 100,000 partitions are megabytes of JSON, and mostly repetition.
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Coppice query plan</title>
<style>${style}</style>
</head>
<body>
<noscript><pre>${htmlEscape(escapeLines(plainText.join('\n\n')))}</pre></noscript>
<script id="data" type="application/gzip">${gzipSync(JSON.stringify(data)).toString('base64')}</script>
<script type="module">${script}</script>
</body>
</html>
`;
}

function asset(name: string): Promise<string> {
  return readFile(packageFile(`dist/cli/page/browser/${name}`), 'utf8');
}

function hashOf(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

function dataOf(explained: Explained, dialect: Dialect | undefined): PageData {
  const { sql, scans, hints, plan, emitted, steps = [], spent } = reportOf(explained, true);
  const maps = zip(explained.query.scans, scansIn(plan)).map(([scan, { partitions = [] }]) => mapOf(scan, partitions));
  return {
    shares: sharesRead(scans),
    spent: spent && `${prettyBytes(spent.bytesRead)} in ${count(spent.milliseconds)} ms`,
    fetched: spent && trafficText(spent.fetched),
    hints: hints.map(({ message }) => message),
    sql: codeOf(sql.trim(), dialect),
    emitted: {
      engine: ENGINE_NAMES[emitted.target],
      ...('sql' in emitted ? { code: codeOf(emitted.sql, emitted.target) } : { code: [], refusal: emitted.refusal }),
    },
    diagram: layOut(plan),
    maps: maps.filter(({ verdicts }) => verdicts.length > 0),
    steps,
  };
}

function mapOf(scan: ScanDescription, verdicts: readonly PartitionVerdict[]): TableMap {
  const unit = scan.partitionCount > 0 ? 'partition' : 'file';
  const kept = verdicts.filter((verdict) => verdict.kept).length;
  const total = Math.max(verdicts.length, unit === 'partition' ? scan.partitionCount : scan.fileCount);
  const of = scan.isFullyListed ? 'of' : 'of at least';
  return { table: scan.table, unit, verdicts, share: `${count(kept)} ${of} ${counted(total, unit)} kept` };
}

/** In the order of `Query.scans`. */
function scansIn(operator: OperatorDescription): OperatorDescription[] {
  return operator.operator === 'Scan' ? [operator] : operator.inputs.flatMap(scansIn);
}
