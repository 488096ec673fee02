import type { Argument, CallOptions, Connection, Script } from '../connection/connection';
import type { DescribedJob } from '../jobs/jobs';
import type { LuaScript } from './script';

export type RunOptions = CallOptions & { attach?: Argument[] };
type Attachment<Options> = Options extends { binary: true } ? Buffer : string;

/** The keys of one route. They share a hash tag, so they lie on one shard and one script may touch any of them. */
export class RouteKeys {
  readonly prefix: string;

  constructor(
    readonly connection: Connection,
    storePrefix: string,
    readonly route: string,
    /** Gets the jobs that a script has changed. */
    private readonly onJobs?: (jobs: DescribedJob[]) => void,
  ) {
    this.prefix = `${storePrefix}:{${route}}:`;
  }

  /** The call may reach the store more than once. */
  async run<Input extends object, Output>(
    script: LuaScript<Input, Output>,
    input: NoInfer<Input>,
    options: RunOptions = {},
  ): Promise<Output> {
    return this.replyOf((await this.send(script, input, options)) as string);
  }

  /** For a script that answers with attachments. They are Buffers with `binary`, and otherwise strings. */
  async runForAttachments<Input extends object, Output, Options extends RunOptions = Record<never, never>>(
    script: LuaScript<Input, Output>,
    input: NoInfer<Input>,
    options?: Options,
  ): Promise<[Output, Attachment<Options>[]]> {
    const parts = (await this.send(script, input, options ?? {})) as Attachment<Options>[];
    return [this.replyOf(String(parts.shift())), parts];
  }

  command<Reply>(name: string, key: string, args: Argument[] = [], options?: CallOptions): Promise<Reply> {
    return this.connection.command(name, this.prefix + key, args, options) as Promise<Reply>;
  }

  /** How much the route's shard uses, after all that has been sent to it. */
  measureMemory(signal?: AbortSignal): Promise<number> {
    return this.connection.measureMemory(this.prefix, signal);
  }

  /** The fields of a hash with their values, or the members of a sorted set with their scores, a page at a time. */
  async *scan(command: 'hscan' | 'zscan', key: string): AsyncIterable<[string, string][]> {
    let cursor = '0';
    do {
      let flat: string[];
      [cursor, flat] = await this.command<[string, string[]]>(command, key, [cursor, 'COUNT', 1000]);
      if (flat.length > 0) yield flat.flatMap((name, at) => (at % 2 ? [] : [[name, flat[at + 1] as string]]));
    } while (cursor !== '0');
  }

  /** A record that scripts keep as JSON. */
  async read<Record>(key: string, options?: CallOptions): Promise<Record | undefined> {
    const text = await this.command<string | null>('get', key, [], options);
    return text === null ? undefined : (JSON.parse(text) as Record);
  }

  protected send(script: Script, input: object, options: RunOptions): Promise<unknown> {
    return this.connection.run(script, this.prefix, [JSON.stringify(input), ...(options.attach ?? [])], options);
  }

  private replyOf<Reply>(text: string): Reply {
    const reply = JSON.parse(text) as Reply & { jobs?: DescribedJob[] };
    if (reply.jobs) this.onJobs?.(reply.jobs);
    return reply;
  }
}
