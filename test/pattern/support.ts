import { logicalScan } from '../../src/index.js';

export const once = (...rules) => ({ name: 'Once', rules, order: 'bottom-up', repeat: 'once' });

/** A batch that applies an action to each scan of one table. */
export const onScanOf = (name, action) =>
  once(
    logicalScan()
      .when(({ table }) => table.name === name)
      .thenApply(action)
      .toRule('UnderTest'),
  );

export const DATA = {
  ddl: `
    CREATE TABLE emp (id INTEGER, name VARCHAR COLLATE NOCASE, team INTEGER, pay DECIMAL(9,2), tags VARCHAR[]);
    CREATE TABLE member (login VARCHAR COLLATE NOCASE, team INTEGER);
    CREATE TABLE nothing (id INTEGER);
    CREATE MACRO twice(x) AS x * 2`,
  rows: {
    emp: [
      [1, 'Ana', 10, '100.50', ['a', 'b']],
      [2, 'ana', 20, 200, []],
      [3, 'Bo', 10, null, null],
      [4, null, null, 50, ['c']],
    ],
    member: [
      ['BO', 10],
      ['BO', 10],
      ['cy', null],
    ],
  },
};

export const columnOf = (scan, name) => scan.columns.find(({ column }) => column.name === name).column;
