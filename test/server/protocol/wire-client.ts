/** A client that sends any bytes, and shows each reply as a short text. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';

export const int16 = (value) => Buffer.from([value >> 8, value]);
export const int32 = (value) => Buffer.from([value >> 24, value >> 16, value >> 8, value]);
export const string = (text) => Buffer.from(`${text}\0`);

export function packet(...fields) {
  const body = Buffer.concat(fields);
  return Buffer.concat([int32(body.length + 4), body]);
}

export const message = (type, ...fields) => Buffer.concat([Buffer.from(type), packet(...fields)]);
const list = (items, encode) => Buffer.concat([int16(items.length), ...items.map(encode)]);
const value = (text) => Buffer.concat([int32(Buffer.byteLength(text)), Buffer.from(text)]);

export const SSL_REQUEST = packet(int32(80877103));
export const GSSENC_REQUEST = packet(int32(80877104));
export const cancelRequest = (key) => packet(int32(80877102), key);
export const startup = (parameters = {}, version = 3 << 16) =>
  packet(
    int32(version),
    ...Object.entries({ user: 'postgres', ...parameters })
      .flat()
      .map(string),
    string(''),
  );

export const query = (sql) => message('Q', string(sql));
export const parse = (name, sql, oids = []) => message('P', string(name), string(sql), list(oids, int32));
export const bind = (portal, statement, values = [], formats = []) =>
  message('B', string(portal), string(statement), int16(0), list(values, value), list(formats, int16));
export const execute = (portal, maxRows = 0) => message('E', string(portal), int32(maxRows));
export const describe = (target, name) => message('D', Buffer.from(target), string(name));
export const close = (target, name) => message('C', Buffer.from(target), string(name));
export const SYNC = message('S');
export const FLUSH = message('H');

const printable = (bytes) => JSON.stringify(bytes.toString()).slice(1, -1);
const stringsIn = (body) => body.toString().split('\0').slice(0, -1);

function columnsIn(body) {
  const columns = [];
  for (let at = 2; at < body.length;) {
    const end = body.indexOf(0, at);
    const format = body.readInt16BE(end + 17) ? ' binary' : '';
    columns.push(`${body.toString('utf8', at, end)}:${body.readInt32BE(end + 7)}${format}`);
    at = end + 19;
  }
  return columns;
}

function cellsIn(body) {
  const cells = [];
  for (let at = 2; at < body.length;) {
    const length = body.readInt32BE(at);
    const end = at + 4 + Math.max(length, 0);
    cells.push(length < 0 ? 'NULL' : printable(body.subarray(at + 4, end)));
    at = end;
  }
  return cells;
}

function reportIn(body) {
  const { V, C, P } = Object.fromEntries(stringsIn(body).map((field) => [field[0], field.slice(1)]));
  return `${V} ${C}${P ? ` at ${P}` : ''}`;
}

const SHOWN = {
  1: () => 'parsed',
  2: () => 'bound',
  3: () => 'closed',
  n: () => 'no data',
  s: () => 'suspended',
  I: () => 'empty',
  K: () => 'key',
  c: () => 'copy done',
  E: reportIn,
  N: reportIn,
  R: (body) => `authentication ${body.readInt32BE()}`,
  Z: (body) => `ready ${body}`,
  C: (body) => stringsIn(body)[0],
  S: (body) => stringsIn(body).join('='),
  T: (body) => `columns(${columnsIn(body).join(', ')})`,
  D: (body) => `(${cellsIn(body).join(', ')})`,
  t: (body) => `parameters(${Array.from({ length: body.readInt16BE() }, (_, i) => body.readInt32BE(2 + 4 * i))})`,
  H: (body) => `copy ${body[0] ? 'binary' : 'text'} of ${body.readInt16BE(1)}`,
  d: (body) => `"${printable(body)}"`,
  v: (body) => `version ${body.readInt16BE()}.${body.readInt16BE(2)} without ${stringsIn(body.subarray(8))}`,
};

export class WireClient {
  /** The process id and the secret. */
  key: Buffer;
  private input = Buffer.alloc(0);

  constructor(readonly socket) {
    socket.on('error', () => {});
    onTestFinished(() => void socket.destroy());
  }

  static async connect(address) {
    const client = new WireClient(connect(address).setNoDelay(true));
    await once(client.socket, 'connect');
    return client;
  }

  static async logIn(address, parameters = {}) {
    const client = await WireClient.connect(address);
    const replies = await client.ask(startup(parameters));
    if (replies.at(-1) !== 'ready I') throw new Error(replies.join());
    return client;
  }

  send(...messages) {
    this.socket.write(Buffer.concat(messages));
  }

  /** The replies up to ReadyForQuery, or to the end of the connection. */
  ask(...messages) {
    this.send(...messages);
    return this.until(/^ready/);
  }

  async until(last) {
    const replies = [];
    do replies.push(await this.next());
    while (!last.test(replies.at(-1)) && replies.at(-1) !== 'end');
    return replies;
  }

  async next() {
    const header = await this.read(5);
    const body = header && (await this.read(header.readInt32BE(1) - 4));
    if (!body) return 'end';
    const type = String.fromCharCode(header[0]);
    if (type === 'K') this.key = body;
    return SHOWN[type](body);
  }

  /** Takes no more from the socket than it needs to, so a test can be a slow reader. */
  async read(count) {
    while (this.input.length < count) {
      const chunk = this.socket.read();
      if (chunk) this.input = Buffer.concat([this.input, chunk]);
      else if (this.socket.destroyed) return undefined;
      else await this.activity();
    }
    const bytes = this.input.subarray(0, count);
    this.input = this.input.subarray(count);
    return bytes;
  }

  private activity() {
    return new Promise<void>((resolve) => {
      const done = () => {
        this.socket.off('readable', done).off('close', done);
        resolve();
      };
      this.socket.on('readable', done).on('close', done);
    });
  }
}
