/** The entry point `coppice/testing`. */
export { type RuleTest, type RuleTestResult, testRule } from './test-rule.js';
