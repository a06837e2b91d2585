import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { openCatalog } from '../../support/catalog.js';
import { idsOf } from '../../support/delta.js';
import { icebergTable } from '../../support/iceberg.js';
import { open } from '../../support/open.js';
import { openS3, refusal } from '../../support/s3.js';

const SQL = 'SELECT id FROM shop.t';
const keysOf = (id, more = {}) => ({ 's3.access-key-id': id, 's3.secret-access-key': 'hush-hush', ...more });

/** A table on S3, of which the catalog tells `vend(route)` beside the metadata. */
async function served(vend) {
  const [catalog, s3] = [await openCatalog(), await openS3()];
  const table = await icebergTable({ id: 'int' }, { location: 's3a://lake/t' });
  const append = async (id) => {
    await table.append(`SELECT ${id} AS id`);
    s3.upload(table.root, 't');
  };
  await append(1);
  const route = { 's3.endpoint': s3.endpoint, 'client.region': 'eu-west-3', 's3.path-style-access': 'true' };
  catalog.add(['shop'], 't', () => ({ metadata: table.metadata, ...vend(route) }));
  const signers = (folder = '') => [
    ...new Set(s3.requests.filter(({ key }) => key.startsWith(`t/${folder}`)).map(({ signer }) => signer.accessKeyId)),
  ];
  // Should the catalog's be passed over, these keep every request on loopback.
  const connect = (options = {}, own = undefined) =>
    open({ icebergCatalog: { url: catalog.url, s3: own }, s3: s3.options, ...options });
  return { catalog, s3, append, signers, connect };
}

test("files are read with the catalog's credentials and region, and never with its token", async () => {
  const { catalog, s3, signers, connect } = await served((route) => ({
    config: { ...route, ...keysOf('vended', { 's3.session-token': 'hush-hush-token' }) },
  }));
  const session = await connect();
  expect(await idsOf(session, SQL)).toEqual([1]);
  expect(catalog.requests.at(-1).headers['x-iceberg-access-delegation']).toBe('vended-credentials');
  expect(signers()).toEqual(['vended']);
  expect(s3.requests[0]).toMatchObject({
    signer: { region: 'eu-west-3' },
    headers: { 'x-amz-security-token': 'hush-hush-token' },
  });
  expect(inspect([session, await session.plan(SQL)], { depth: 30 })).not.toContain('hush-hush');
});

test("an option that is undefined leaves the catalog's in place", async () => {
  const { s3, connect } = await served((route) => ({ config: { ...route, ...keysOf('vended') } }));
  await idsOf(await connect({}, { region: undefined, credentials: undefined }), SQL);
  expect(s3.requests[0].signer).toMatchObject({ region: 'eu-west-3', accessKeyId: 'vended' });
});

test('the credentials with the longest prefix are used', async () => {
  const { s3, signers, connect } = await served((route) => ({
    config: { ...route, ...keysOf('general', { 's3.session-token': 'of the general key' }) },
    'storage-credentials': [
      { prefix: 's3', config: keysOf('any') },
      { prefix: 's3a://lake/t/metadata', config: keysOf('metadata') },
      { prefix: 'gs://lake/t/data', config: { 'gcs.oauth2.token': 'other' } },
    ],
  }));
  await idsOf(await connect(), SQL);
  expect([signers('metadata'), signers('data')]).toEqual([['metadata'], ['any']]);
  expect(s3.requests.filter(({ headers }) => 'x-amz-security-token' in headers)).toEqual([]);
});

test("without any, the session's are used, and those given for the catalog come before all", async () => {
  const plain = await served(() => ({}));
  await idsOf(await plain.connect(), SQL);
  expect(plain.signers()).toEqual([plain.s3.options.credentials.accessKeyId]);

  const vending = await served((route) => ({ config: { ...route, ...keysOf('vended') } }));
  await idsOf(await vending.connect({}, { credentials: { accessKeyId: 'own', secretAccessKey: 'own' } }), SQL);
  expect(vending.signers()).toEqual(['own']);
});

test('credentials that the store finds expired are replaced in mid-query', async () => {
  let issued = 0;
  const { s3, connect } = await served((route) => ({ config: { ...route, ...keysOf(`key${++issued}`) } }));
  s3.intercept(({ key, signer }) =>
    key.includes('data') && signer.accessKeyId === 'key1' ? refusal(400, 'ExpiredToken') : undefined,
  );
  expect(await idsOf(await connect(), SQL)).toEqual([1]);
  expect(issued).toBe(2);
});

test('credentials whose time is over are not sent', async () => {
  let issued = 0;
  const { signers, connect } = await served((route) => {
    const expiresAt = ++issued === 1 ? 1 : Date.now() + 3_600_000;
    return { config: { ...route, ...keysOf(`key${issued}`, { 's3.session-token-expires-at-ms': String(expiresAt) }) } };
  });
  await idsOf(await connect(), SQL);
  expect(signers()).toEqual(['key2']);
});

test.each([
  ['always', [1, 2]],
  ['snapshot', [1]],
])("with freshness '%s', a query after a commit gives %j", async (freshness, ids) => {
  const { append, connect } = await served(() => ({}));
  const session = await connect({ freshness });
  await idsOf(session, SQL);
  await append(2);
  expect(await idsOf(session, SQL)).toEqual(ids);
  await session.refresh();
  expect(await idsOf(session, SQL)).toEqual([1, 2]);
});

test('a slow answer does not hide a commit that a later query has seen', async () => {
  const { catalog, append, connect } = await served(() => ({}));
  const session = await connect();
  await idsOf(session, SQL);
  const stale = { body: structuredClone(catalog.tables[0].load()) };
  const release = await new Promise((arrived) => {
    catalog.intercept(() => new Promise((reply) => arrived(() => reply(stale))));
    stale.query = idsOf(session, SQL);
  });
  catalog.intercept();
  await append(2);
  expect(await idsOf(session, SQL)).toEqual([1, 2]);
  release();
  expect(await stale.query).toEqual([1, 2]);
});
