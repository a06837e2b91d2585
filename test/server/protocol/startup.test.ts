import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect as connectTls } from 'node:tls';
import pg from 'pg';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { sharedAccount } from '../../../src/server/auth/accounts.js';
import { checkEncryption } from '../../../src/server/protocol/startup/negotiation.js';
import { makeLake } from '../../support/fixtures.js';
import { scriptedBackend, serve, serveShop } from './servers.js';
import { cancelRequest, GSSENC_REQUEST, int32, query, SSL_REQUEST, startup, WireClient } from './wire-client.js';

const accounts = sharedAccount('sesame');

async function whoAmI(config) {
  const client = new pg.Client({ user: 'ada', password: 'sesame', ssl: false, ...config });
  onTestFinished(() => client.end());
  await client.connect();
  return (await client.query('SELECT current_user AS name')).rows[0].name;
}

test('a password is checked, and a refusal is logged without it', async () => {
  const { address, log } = await serveShop({ accounts });
  await expect(whoAmI({ ...address, password: 'barley' })).rejects.toMatchObject({
    severity: 'FATAL',
    code: '28P01',
    message: 'password authentication failed for user "ada"',
  });
  expect(log).toMatchObject([{ kind: 'refusal', user: 'ada', address: '127.0.0.1', sqlState: '28P01' }]);
  expect(JSON.stringify(log)).not.toContain('barley');
  expect(await whoAmI(address)).toBe('ada');
});

test('a query in the place of a password is not run', async () => {
  const client = await WireClient.connect((await serveShop({ accounts })).address);
  expect(await client.ask(startup(), query('SELECT 1'))).toEqual(['authentication 10', 'FATAL 08P01', 'end']);
});

test('start-up parameters are what RESET returns to', async () => {
  const client = await WireClient.connect((await serveShop()).address);
  const options = '-c statement_timeout=90s --application-name=a\\ b -cmy.x=1';
  const greeting = await client.ask(startup({ options, TimeZone: 'asia/tokyo', client_encoding: "'utf-8'" }));
  expect(greeting).toEqual(
    expect.arrayContaining(['server_version=15.0', 'TimeZone=Asia/Tokyo', 'application_name=a b']),
  );
  const replies = await client.ask(query('SET my.x = 2; RESET ALL; SHOW my.x; SHOW statement_timeout'));
  expect(replies.filter((reply) => reply[0] === '(')).toEqual(['(1)', '(90s)']);
});

test.each([
  ['28000', startup({ user: '' })],
  ['0A000', startup({}, 2 << 16)],
  ['0A000', startup({ replication: 'database' })],
  ['42704', startup({ nope: '1' })],
  ['42601', startup({ options: '-x' })],
  ['42501', startup({ role: 'admin' })],
  ['22023', startup({ client_encoding: 'LATIN1' })],
  ['08P01', int32(10_001)],
  ['08P01', Buffer.from('GET / HTTP/1.1\r\n\r\n')],
])('a start-up is refused with %s', async (code, bytes) => {
  const client = await WireClient.connect((await serveShop()).address);
  expect((await client.ask(bytes)).slice(-2)).toEqual([`FATAL ${code}`, 'end']);
});

test('declines encryption without a certificate, and a later protocol', async () => {
  const client = await WireClient.connect((await serveShop()).address);
  client.send(GSSENC_REQUEST, SSL_REQUEST);
  expect(String(await client.read(2))).toBe('NN');
  const replies = await client.ask(startup({ '_pq_.new': 'on' }, (3 << 16) + 2));
  expect([replies[0], replies.at(-1)]).toEqual(['version 3.0 without _pq_.new', 'ready I']);
});

describe('with a certificate', () => {
  let tls;
  beforeEach(async () => {
    const folder = await makeLake();
    const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=DNS:test'.split(
        ' ',
      );
    execFileSync('openssl', [...request, '-keyout', key, '-out', cert], { stdio: 'ignore' });
    tls = { cert: readFileSync(cert), key: readFileSync(key) };
  });

  async function encrypted(address) {
    const plain = await WireClient.connect(address);
    plain.send(SSL_REQUEST);
    expect(String(await plain.read(1))).toBe('S');
    const socket = connectTls({ socket: plain.socket, ca: tls.cert, servername: 'test' });
    await once(socket, 'secureConnect');
    return new WireClient(socket);
  }

  test('a client logs in with channel binding, without it, and on loopback without TLS', async () => {
    const { address } = await serveShop({ accounts, tls });
    const ssl = { ca: tls.cert, servername: 'test' };
    for (const config of [{ ssl, enableChannelBinding: true }, { ssl }, {}])
      expect(await whoAmI({ ...address, ...config })).toBe('ada');
  });

  test('any other address needs TLS', () => {
    const check = (address, isEncrypted) => () => checkEncryption({ address, isEncrypted }, tls);
    for (const address of ['192.0.2.1', '::ffff:192.0.2.1', '2001:db8::1', '']) {
      expect(check(address, false)).toThrow('only encrypted');
      expect(check(address, true)).not.toThrow();
    }
    for (const address of ['::1', '::ffff:127.0.0.1']) expect(check(address, false)).not.toThrow();
  });

  test('bytes before the handshake are refused, and so is a handshake that is none', async () => {
    const { address } = await serveShop({ tls });
    expect(await (await WireClient.connect(address)).ask(SSL_REQUEST, startup())).toEqual(['FATAL 08P01', 'end']);
    const client = await WireClient.connect(address);
    client.send(SSL_REQUEST);
    await client.read(1);
    client.send(startup());
    expect(await client.read(1000)).toBeUndefined();
  });

  test('a query is cancelled over TLS', async () => {
    const backend = scriptedBackend();
    const { address } = await serve(backend, { tls });
    const client = await encrypted(address);
    await client.ask(startup());
    const replies = client.ask(query('held'));
    await vi.waitFor(() => expect(backend.runs).toHaveLength(1), 30_000);
    expect(await (await encrypted(address)).ask(cancelRequest(client.key))).toEqual(['end']);
    expect(await replies).toContain('ERROR 57014');
  });

  test('a key that is none is named', async () => {
    await expect(serveShop({ tls: { ...tls, key: 'nope' } })).rejects.toThrow(
      'The TLS certificate and key cannot be used',
    );
  });
});
