import type { Dialect } from '../../../syntax/ast.js';
import type { Client } from '../../client.js';
import { ServerError } from '../../errors.js';
import type { Service } from '../service.js';
import { Settings } from '../settings/settings.js';
import type { Channel } from '../wire/channel.js';
import { report } from '../wire/replies.js';
import { Interrupts } from './interrupts.js';
import { Portals, Statements } from './prepared.js';
import { Transaction } from './transaction.js';

export type Identity = Omit<Client, 'settings' | 'timeZone'>;

/** All that a connection keeps between two messages. */
export class ConnectionState {
  readonly interrupts = new Interrupts();
  readonly settings: Settings;
  readonly statements: Statements;
  readonly portals: Portals;
  readonly transaction: Transaction;
  private lastClient: Client | undefined;

  constructor(
    readonly channel: Channel,
    readonly service: Service,
    private readonly identity: Identity,
    startupSettings: readonly (readonly [string, string])[],
  ) {
    const { limits, timeZones } = service;
    const usage = { bytes: 0 };
    this.settings = new Settings({ user: identity.user, timeZones, limits }, startupSettings);
    this.statements = new Statements(limits, usage);
    this.portals = new Portals(limits, usage);
    this.transaction = new Transaction(this.settings, this.portals, limits);
  }

  get dialect(): Dialect {
    return this.service.dialect;
  }

  /** The same object until a setting changes, so a backend can keep what it derives from it. */
  get client(): Client {
    const { values } = this.settings;
    if (this.lastClient?.settings !== values)
      this.lastClient = { ...this.identity, settings: values, timeZone: this.settings.get('timezone') };
    return this.lastClient;
  }

  async startStatement(): Promise<void> {
    this.interrupts.startTimer(this.settings.milliseconds('statement_timeout'));
    if (this.channel.isCongested) await this.interrupts.wait(this.channel.drained());
    await this.interrupts.check();
  }

  warn(sqlState: string, message: string): void {
    if (this.settings.get('client_min_messages') === 'error') return;
    this.channel.send(report('WARNING', new ServerError(sqlState, message)));
  }
}
