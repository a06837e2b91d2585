// npm run serve [-- flags]: `coppice serve` on the example lake, until Ctrl-C. Its port leaves 5432 to a PostgreSQL.
import { exampleLake } from '../examples/lake.js';

process.argv.splice(2, 0, 'serve', '--table', `events=${await exampleLake()}`, '--port', '5433');
await import('../dist/cli/main.js');
