import type { Argument, CallOptions, Connection } from './connection/connection';
import type { DescribedJob } from './jobs';
import { scriptNamed } from './scripts';

/** The keys of one route. They share a hash tag, so they lie on one shard and one script may touch any of them. */
export class Space {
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

  /** Runs `lua/<script>.lua`. The call may reach the store more than once. */
  async run<Reply>(script: string, input: object, options: CallOptions & { attach?: Argument[] } = {}): Promise<Reply> {
    const args = [JSON.stringify(input), ...(options.attach ?? [])];
    return this.replyOf((await this.connection.run(scriptNamed(script), this.prefix, args, options)) as string);
  }

  /** For a script that answers with attachments. They are Buffers with `binary`, and otherwise strings. */
  async runForAttachments<Reply, Attachment extends string | Buffer = string>(
    script: string,
    input: object,
    options: CallOptions & { attach?: Argument[] } = {},
  ): Promise<[Reply, Attachment[]]> {
    const args = [JSON.stringify(input), ...(options.attach ?? [])];
    const parts = (await this.connection.run(scriptNamed(script), this.prefix, args, options)) as Attachment[];
    return [this.replyOf(String(parts.shift())), parts];
  }

  command<Reply>(name: string, key: string, args: Argument[] = [], options?: CallOptions): Promise<Reply> {
    return this.connection.command(name, this.prefix + key, args, options) as Promise<Reply>;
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

  private replyOf<Reply>(text: string): Reply {
    const reply = JSON.parse(text) as Reply & { jobs?: DescribedJob[] };
    if (reply.jobs) this.onJobs?.(reply.jobs);
    return reply;
  }
}
