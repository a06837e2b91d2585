/** The places below an operator at which equal rows can be merged, as the operators in between treat each row by itself. */
import { type ColumnSet, columnsOfAll, isVolatile, NO_COLUMNS } from '../../expr/properties.js';
import { isPassThrough, passThrough, project } from '../../plan/build.js';
import type { Join, Plan, Project } from '../../plan/operators.js';
import { outputOf, padsLeft, padsRight, showsRight } from '../../plan/properties.js';
import { expressionsOf } from '../../plan/traverse.js';

export interface Site {
  readonly plan: Plan;
  /** The columns that are read on the way down to it. A replacement must keep these. */
  readonly read: ColumnSet;
  readonly isBelowJoin: boolean;
  /** Whether some of its rows may never reach the top. */
  readonly losesRows: boolean;
  /** Whether an outer join above may add rows in which its columns are NULL. */
  readonly isPadded: boolean;
  /** The whole plan with another in this place, whose new columns reach the top. */
  readonly replacedBy: (replacement: Plan) => Plan;
}

/** The plan itself comes first. `read` is what its reader needs. */
export function sitesIn(plan: Plan, read: ColumnSet = NO_COLUMNS): Site[] {
  const sites: Site[] = [];
  const visit = (site: Site): void => {
    sites.push(site);
    sitesJustBelow(site).forEach(visit);
  };
  visit({
    plan,
    read,
    isBelowJoin: false,
    losesRows: false,
    isPadded: false,
    replacedBy: (replacement) => replacement,
  });
  return sites;
}

function sitesJustBelow(site: Site): Site[] {
  const { plan } = site;
  if (plan.kind !== 'Project' && plan.kind !== 'Filter' && plan.kind !== 'Subplan' && plan.kind !== 'Join') return [];
  const exprs =
    plan.kind === 'Project'
      ? plan.assignments.filter((assignment) => !isPassThrough(assignment)).map(({ expr }) => expr)
      : expressionsOf(plan);
  if (exprs.some(isVolatile)) return [];
  const read = columnsOfAll(exprs, new Set(site.read));
  if (plan.kind === 'Join') return sidesOf(plan, { ...site, read });
  const over = (input: Plan): Plan => (plan.kind === 'Project' ? projectOver(plan, input) : { ...plan, input });
  const losesRows = site.losesRows || plan.kind === 'Filter';
  return [{ ...site, plan: plan.input, read, losesRows, replacedBy: (input) => site.replacedBy(over(input)) }];
}

/** A single join fails on a second match, so the rows on its right must stay as many as they are. */
function sidesOf(join: Join, site: Site): Site[] {
  const { type } = join;
  const sides = showsRight(type) && type !== 'single' ? (['left', 'right'] as const) : (['left'] as const);
  return sides.map((side) => ({
    plan: join[side],
    read: site.read,
    isBelowJoin: true,
    losesRows: true,
    isPadded: site.isPadded || (side === 'left' ? padsLeft(type) : padsRight(type)),
    replacedBy: (replacement) => site.replacedBy({ ...join, [side]: replacement }),
  }));
}

function projectOver({ assignments, input: original }: Project, input: Plan): Project {
  const kept = assignments.filter((assignment) => !isPassThrough(assignment) || outputOf(input).has(assignment.column));
  const added = [...outputOf(input)].filter((column) => !outputOf(original).has(column));
  return project([...kept, ...passThrough(added)], input);
}
