/** A file of the installed package. The bundle lies in this module's folder, so it finds the same ones. */
export function packageFile(path: string): URL {
  return new URL(`../../${path}`, import.meta.url);
}
