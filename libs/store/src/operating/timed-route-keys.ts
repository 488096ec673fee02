import { StoreAwayError } from '#core';
import type { Argument, CallOptions, Connection, Script } from '../connection/connection';
import type { DescribedJob } from '../jobs/jobs';
import { RouteKeys, type RunOptions } from '../scripting/route-keys';
import type { LuaScript } from '../scripting/script';
import type { Acting } from './acting';
import { gauge } from './scripts';

export const ADMIN_TIMEOUT_MS = 5000;
/** An action that the store starts within this time has the rest of `ADMIN_TIMEOUT_MS` for its answer. */
const START_WITHIN_MS = 4000;

function withTimeout(options?: RunOptions): RunOptions {
  return { ...options, signal: AbortSignal.timeout(ADMIN_TIMEOUT_MS) };
}

/** Services wait for a store that is away. An operator is told instead. */
export class TimedRouteKeys extends RouteKeys {
  constructor(
    connection: Connection,
    storePrefix: string,
    route: string,
    private readonly acting?: Acting,
    onJobs?: (jobs: DescribedJob[]) => void,
  ) {
    super(connection, storePrefix, route, onJobs);
  }

  /** A call with a `token` is a step of an action. It gets the actor, and a deadline on the store's own clock. */
  override async run<Input extends object, Output>(
    script: LuaScript<Input, Output>,
    input: NoInfer<Input>,
    options?: RunOptions,
  ): Promise<Output> {
    const { acting } = this;
    if (!acting || !('token' in input)) return super.run(script, input, options);
    const { now } = await super.run(gauge, {});
    if (!acting.mayStep()) throw new StoreAwayError('The caller has stopped waiting.');
    const step = { ...input, actor: acting.actor, actionId: acting.id, untilMs: now + START_WITHIN_MS };
    const output = await super.run(script, step, options);
    if ((output as { late?: true }).late) throw new StoreAwayError('The store did not answer in time.');
    return output;
  }

  override measureMemory(): Promise<number> {
    return super.measureMemory(withTimeout().signal);
  }

  override command<Reply>(name: string, key: string, args?: Argument[], options?: CallOptions): Promise<Reply> {
    return super.command(name, key, args, withTimeout(options));
  }

  protected override send(script: Script, input: object, options: RunOptions): Promise<unknown> {
    return super.send(script, input, withTimeout(options));
  }
}
