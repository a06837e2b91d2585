import { CoppiceError } from '../../../common/errors.js';
import { checkS3Options, type S3Options } from '../../../storage/s3/options.js';

/** How to reach an Iceberg REST catalog. */
export interface IcebergCatalogOptions {
  /** Its address, without the `/v1` that each request adds. */
  readonly url: string;
  /** Which of its warehouses, where it has several. */
  readonly warehouse?: string | undefined;
  /** A bearer token. A function is called again when the catalog rejects what it gave. */
  readonly token?: string | (() => string | Promise<string>) | undefined;
  /** Client credentials, for which a token is fetched. */
  readonly oauth?: OAuthOptions | undefined;
  /** How to reach its buckets. What is left out comes from the catalog, and then from the session's `s3`. */
  readonly s3?: S3Options | undefined;
}

/** OAuth client credentials for an Iceberg catalog. */
export interface OAuthOptions {
  /** Who asks for the token. */
  readonly clientId: string;
  /** It is sent only to the address for tokens. */
  readonly clientSecret: string;
  /** The default is `catalog`. */
  readonly scope?: string | undefined;
  /** The default is the catalog's own `/v1/oauth/tokens`. */
  readonly tokenUrl?: string | undefined;
}

export function checkCatalogOptions({ url, token, oauth, s3 }: IcebergCatalogOptions): void {
  checkUrl("An Iceberg catalog's address", url);
  if (/\/v1\/?$/.test(url)) throw new CoppiceError('bind', "An Iceberg catalog's address is given without /v1");
  if (oauth?.tokenUrl !== undefined) checkUrl('The address for OAuth tokens', oauth.tokenUrl);
  if (oauth && token !== undefined)
    throw new CoppiceError('bind', 'Give an Iceberg catalog a token or OAuth, not both');
  if (oauth && !(oauth.clientId && oauth.clientSecret))
    throw new CoppiceError('bind', 'OAuth needs the id and the secret of a client');
  if (s3) checkS3Options(s3);
}

/** The text is not repeated, as it may hold a password. */
function checkUrl(subject: string, text: string): void {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search && !url.hash) return;
  throw new CoppiceError('bind', `${subject} must be an http:// or https:// URL, with no user and no query`);
}
