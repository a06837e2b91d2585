/* global document */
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
show();
