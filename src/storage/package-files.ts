/** A file of the installed package. The command's bundle lies as deep in it as this module, and so finds the same ones. */
export function packageFile(path: string): URL {
  return new URL(`../../${path}`, import.meta.url);
}
