/** SCRAM-SHA-256, after RFC 5802 and RFC 7677. */

/** What a server keeps in the place of a password. */
export interface Verifier {
  readonly iterations: number;
  readonly salt: Buffer;
  readonly storedKey: Buffer;
  readonly serverKey: Buffer;
}
