// What each top-level statement needs before it can run. Loading the core takes no input, so one watched run tells all.
import { runInThisContext } from 'node:vm';

/** For each statement, the earlier ones that must stay earlier. */
export function prerequisitesOf(statements) {
  const { uses, changed } = watchLoading(statements);
  const declarations = new Map(statements.flatMap((statement) => statement.declares.map((name) => [name, statement])));
  const lastUsers = new Map();
  const prerequisites = new Map();
  for (const statement of statements) {
    const names = [...uses.get(statement)];
    // The users of what changes while loading, such as a map that is filled, keep their order.
    const earlier = names.map((name) => lastUsers.get(name) ?? declarations.get(name));
    for (const name of names.filter((used) => changed.has(used))) lastUsers.set(name, statement);
    prerequisites.set(
      statement,
      earlier.filter((other) => other !== statement),
    );
  }
  return prerequisites;
}

function watchLoading(statements) {
  const declared = new Set(statements.flatMap(({ declares }) => declares));
  const values = new Map();
  const firstStates = new Map();
  const uses = new Map();
  let used;
  const variables = new Proxy(
    {},
    {
      has: (_, name) => declared.has(name),
      get(_, name) {
        if (name === Symbol.unscopables) return undefined;
        if (!values.has(name))
          throw new Error(`${name} is used before its module has loaded. Two modules import each other.`);
        used.add(name);
        return values.get(name);
      },
      set(_, name, value) {
        if (!values.has(name)) firstStates.set(name, stateOf(value));
        used.add(name);
        values.set(name, value);
        return true;
      },
    },
  );
  const run = runInThisContext('(variables, code) => { with (variables) eval(code); }');
  const hoistedFirst = statements.toSorted((a, b) => Number(b.isHoisted ?? false) - Number(a.isHoisted ?? false));
  for (const statement of hoistedFirst) {
    used = new Set();
    uses.set(statement, used);
    run(variables, statement.effect);
  }
  const changed = [...values].filter(([name, value]) => !Object.is(stateOf(value), firstStates.get(name)));
  return { uses, changed: new Set(changed.map(([name]) => name)) };
}

/** A collection counts as changed if its size has. */
function stateOf(value) {
  if (typeof value !== 'object' || value === null) return value;
  return value.size ?? Object.keys(value).length;
}
