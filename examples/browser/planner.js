/* global document, window */
import { Catalog, Planner } from 'coppice';

const [ddl, sql, plan] = ['ddl', 'sql', 'plan'].map((id) => document.getElementById(id));

function show() {
  try {
    plan.textContent = new Planner(Catalog.fromDdl(ddl.value)).plan(sql.value).explain({ partitions: true });
  } catch (error) {
    plan.textContent = error.message;
  }
}

document.addEventListener('input', show);
// After Back, the browser restores the edited text later than this script runs, and sends no input event.
window.addEventListener('pageshow', show);
