/** A scalar function of the user's own. */
export interface ScalarFunction {
  readonly name: string;
  readonly parameters: readonly string[];
  readonly returns: string;
}
