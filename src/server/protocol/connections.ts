/** A listener's clients, from their first byte to their last: who is let in, cancelled or sent away. */
import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import { ServerError, SqlState } from '../errors.js';
import { Connection } from './connection.js';
import { MAX_INT32 } from './limits.js';
import { faultOf } from './log.js';
import type { Service } from './service.js';
import { authenticate } from './startup/authentication.js';
import { checkEncryption, negotiate, SECRET_BYTES, type CancelRequest } from './startup/negotiation.js';
import { Channel } from './wire/channel.js';
import { authentication, report } from './wire/replies.js';

/** A client that has not logged in. */
interface Arrival {
  readonly channel: Channel;
  user?: string;
}

export class Connections {
  /** The oldest is first. */
  private readonly pending = new Set<Arrival>();
  private readonly admitted = new Map<number, { readonly connection: Connection; readonly secret: Buffer }>();
  private lastProcessId = 0;

  constructor(private readonly service: Service) {}

  /** Never rejects. */
  async serve(socket: Socket): Promise<void> {
    const channel = new Channel(socket);
    try {
      await this.converse(await this.receive({ channel }));
    } catch (error) {
      const isExpected = error instanceof ServerError;
      if (!isExpected) this.service.log(faultOf(error));
      channel.send(report('FATAL', isExpected ? error : new ServerError(SqlState.internalError, 'internal error')));
    } finally {
      channel.close();
    }
  }

  /** Ends each connection as soon as it runs nothing. */
  drain(): void {
    for (const arrival of this.pending)
      this.refuse(arrival, new ServerError(SqlState.cannotConnectNow, 'the database system is shutting down'));
    for (const { connection } of this.admitted.values()) connection.drain();
  }

  terminate(): void {
    for (const { connection } of this.admitted.values()) connection.shutDown();
  }

  private async converse(connection: Connection | undefined): Promise<void> {
    if (connection === undefined) return;
    try {
      await connection.run();
    } finally {
      this.admitted.delete(connection.processId);
    }
  }

  private async receive(arrival: Arrival): Promise<Connection | undefined> {
    const { pendingConnections, loginTimeout } = this.service.limits;
    // The oldest gives way, or silent sockets could keep out every user and every cancel request.
    const [oldest] = this.pending;
    if (oldest && this.pending.size >= pendingConnections) this.refuse(oldest, tooManyClients());
    this.pending.add(arrival);
    const timer = setTimeout(() => {
      this.refuse(arrival, new ServerError(SqlState.queryCanceled, 'canceling authentication due to timeout'));
    }, loginTimeout);
    try {
      return await this.logIn(arrival);
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      this.refuse(arrival, error);
      return undefined;
    } finally {
      clearTimeout(timer);
      this.pending.delete(arrival);
    }
  }

  private async logIn(arrival: Arrival): Promise<Connection | undefined> {
    const { channel } = arrival;
    const request = await negotiate(channel, this.service.tls);
    if (request.kind === 'cancel') {
      this.cancel(request);
      return undefined;
    }
    const { user, database, settings } = request;
    arrival.user = user;
    checkEncryption(channel, this.service.tls);
    this.checkRoom();
    const access = await authenticate(channel, user, this.service);
    // Others may have logged in meanwhile.
    this.checkRoom();
    channel.send(authentication('ok'));

    const [processId, secret] = [this.nextProcessId(), randomBytes(SECRET_BYTES)];
    const connection = new Connection(channel, this.service, { user, database, processId, access }, settings);
    connection.greet(secret);
    this.admitted.set(processId, { connection, secret });
    return connection;
  }

  private checkRoom(): void {
    if (this.admitted.size >= this.service.limits.connections) throw tooManyClients();
  }

  private nextProcessId(): number {
    do this.lastProcessId = (this.lastProcessId % MAX_INT32) + 1;
    while (this.admitted.has(this.lastProcessId));
    return this.lastProcessId;
  }

  private cancel({ processId, secret }: CancelRequest): void {
    const target = this.admitted.get(processId);
    if (target && timingSafeEqual(target.secret, secret)) target.connection.cancel();
  }

  private refuse(arrival: Arrival, error: ServerError): void {
    const { channel, user } = arrival;
    this.pending.delete(arrival);
    // A client that leaves is not refused. psql does so to ask its user for the password.
    if (channel.isClosed) return;
    const { sqlState, message } = error;
    this.service.log({ kind: 'refusal', address: channel.address, user, sqlState, message });
    channel.send(report('FATAL', error));
    channel.close();
  }
}

function tooManyClients(): ServerError {
  return new ServerError(SqlState.tooManyConnections, 'sorry, too many clients already');
}
