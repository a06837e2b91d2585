/**
 * One execution on the server. It is reattachable, as only then does Spark heed flow control and mark the end of a
 * result. The price is that it outlives its call: it must be resumed when that ends early, and released.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { MessageInitShape } from '@bufbuild/protobuf';
import { Code, ConnectError } from '@connectrpc/connect';
import { type Channel, isInterruption } from './channel.js';
import {
  type ExecutePlanResponse,
  InterruptRequest_InterruptType,
  type RelationSchema,
} from './generated/connect_pb.js';

/** The fields that every request has. */
export interface Caller {
  readonly sessionId: string;
  readonly userContext: { readonly userId: string };
  readonly clientType: string;
  readonly clientObservedServerSideSessionId?: string;
}

/** The pause after each call in a row that brought nothing. After the last, the result is given up. */
const RESUME_DELAYS_MS = [50, 200, 800];
/** Spark ends each call after two minutes by default, also one that had nothing to say yet. */
const PATIENT_CALL_MS = 1000;
/** An interrupt can overtake the plan that it is meant for. */
const INTERRUPT_DELAYS_MS = [0, 100, 400, 1500];
const RELEASE = { timeoutMs: 10_000 };

export class Operation {
  private readonly handle: Caller & { readonly operationId: string };
  private readonly calls = new AbortController();
  private state: 'sent' | 'running' | 'ended' = 'sent';
  private released: Promise<void> | undefined;

  constructor(
    private readonly channel: Channel,
    caller: Caller,
  ) {
    this.handle = { ...caller, operationId: randomUUID() };
  }

  async *responses(root: MessageInitShape<typeof RelationSchema>): AsyncIterable<ExecutePlanResponse> {
    const { rpc } = this.channel;
    const { signal } = this.calls;
    const requestOptions = [{ reattachOptions: { reattachable: true } }];
    let call = rpc.executePlan({ ...this.handle, plan: { root }, requestOptions }, { signal });
    let lastResponseId: string | undefined;
    let broken: ConnectError | undefined;
    for (let fruitless = 0; ;) {
      const [startedAt, startedAfter] = [performance.now(), lastResponseId];
      try {
        for await (const response of call) {
          this.state = response.responseType.case === 'resultComplete' ? 'ended' : 'running';
          if (this.state === 'ended') return;
          lastResponseId = response.responseId;
          yield response;
        }
        broken = undefined;
      } catch (error) {
        signal.throwIfAborted();
        if (!isInterruption(error)) {
          this.state = 'ended';
          throw cannotResume(error) ? (broken ?? incomplete()) : error;
        }
        broken = ConnectError.from(error);
      }
      const wasPatient = broken === undefined && performance.now() - startedAt > PATIENT_CALL_MS;
      if (lastResponseId !== startedAfter || wasPatient) fruitless = 0;
      else {
        const delay = RESUME_DELAYS_MS[fruitless++];
        if (delay === undefined) throw broken ?? incomplete();
        await setTimeout(delay, undefined, { signal });
      }
      if (broken !== undefined) await this.channel.reach(signal);
      call = rpc.reattachExecute({ ...this.handle, lastResponseId }, { signal });
    }
  }

  /** Stops the job if it still runs, and frees its result. It never fails, as the server expires what is left. */
  release(): Promise<void> {
    return (this.released ??= this.stop().catch(() => undefined));
  }

  private async stop(): Promise<void> {
    const { rpc } = this.channel;
    const interruptType = InterruptRequest_InterruptType.OPERATION_ID;
    this.calls.abort();
    for (const delay of this.state === 'ended' ? [] : INTERRUPT_DELAYS_MS) {
      await setTimeout(delay);
      const { interruptedIds } = await rpc.interrupt({ ...this.handle, interruptType }, RELEASE);
      if (interruptedIds.length > 0 || this.state !== 'sent') break;
    }
    await rpc.releaseExecute({ ...this.handle, releaseAll: {} }, RELEASE);
  }
}

/** A server that has restarted knows neither the operation nor its session. */
function cannotResume(error: unknown): boolean {
  return /INVALID_(HANDLE|CURSOR)/.test(ConnectError.from(error).rawMessage);
}

function incomplete(): ConnectError {
  return new ConnectError('the result ended before it was complete', Code.Unavailable);
}
