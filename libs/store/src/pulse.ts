import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { withReplaced, type Route } from '#config';
import type { Log } from './connection/log';
import type { Jobs, QueueName, Topic } from './jobs';
import { paceOf } from './limits';
import type { Space } from './space';
import { Station, type Work } from './station';

const BUSY_TICK_MS = 1000;
const IDLE_TICK_MS = 2500;
const AWAKE_MS = 60_000;

interface Tick {
  busy: boolean;
  removed: Pulse['removed'];
  jobs: Record<QueueName, number>;
  workers: Partial<Record<QueueName, number>>;
  chores?: boolean;
  flushing?: boolean;
  nextDeadlineMs?: number;
  now: number;
}

interface Events {
  /** The route has work. */
  busy: [];
  /** There are files to claim or put away. */
  chores: [];
  /** An open batch is to be sealed after this many milliseconds. */
  deadline: [waitMs: number];
}

/** A route's heartbeat in this process. `lua/tick.lua` says what each beat does in the store. */
export class Pulse extends EventEmitter<Events> {
  private readonly id = randomUUID();
  private readonly tokens = new Set<string>();
  private readonly stations: Station[] = [];
  private timer?: NodeJS.Timeout;
  private state: 'new' | 'working' | 'draining' | 'stopped' = 'new';
  private awakeUntilMs = 0;
  /** The sealed work of destinations that are no longer configured, as of the last beat. */
  removed = { items: 0, bytes: 0 };

  constructor(
    private readonly route: Route,
    private readonly space: Space,
    private readonly jobs: Jobs,
    private readonly log: Log,
  ) {
    super();
  }

  /** Registers a worker, before `start`. */
  work(work: Work): Station {
    const station = new Station(work, this.space, this.jobs, this.log);
    this.stations.push(station);
    return station;
  }

  /** Renews the lease under this token until `letGo`. */
  hold(token: string): void {
    this.tokens.add(token);
  }

  letGo(token: string): void {
    this.tokens.delete(token);
  }

  /** With `sleeps`, the workers are closed while the route is idle, which delays its next message a little. */
  start(sleeps: boolean): void {
    this.state = 'working';
    if (!sleeps) this.wake(Infinity);
    void this.beat();
  }

  hear(topic: Topic): void {
    if (topic === 'jobs') this.wake();
    else if (topic === 'chores') this.emit('chores');
    else this.emit('deadline', 0);
  }

  /** Takes no more jobs, and goes on renewing leases. */
  async drain(): Promise<void> {
    this.state = 'draining';
    await Promise.all(this.stations.map((station) => station.close()));
  }

  stop(): void {
    this.state = 'stopped';
    clearTimeout(this.timer);
  }

  private wake(forMs = AWAKE_MS): void {
    if (this.state !== 'working') return;
    this.emit('busy');
    this.awakeUntilMs = Math.max(this.awakeUntilMs, Date.now() + forMs);
    for (const station of this.stations) station.open();
  }

  private async beat(): Promise<void> {
    try {
      await this.tick();
    } catch (error) {
      if (this.state === 'working')
        this.log.error({ err: error, route: this.route.name }, 'The store failed a heartbeat');
    }
    if (this.state === 'stopped') return;
    const awake = Date.now() < this.awakeUntilMs;
    if (!awake) for (const station of this.stations) void station.close();
    // On the same instants for every route, so that their calls share a write.
    const everyMs = awake ? BUSY_TICK_MS : IDLE_TICK_MS;
    this.timer = setTimeout(() => void this.beat(), everyMs - (performance.now() % everyMs) + 1);
  }

  private async tick(): Promise<void> {
    const tick = await this.space.run<Tick>('tick', {
      worker: this.id,
      tokens: [...this.tokens],
      present: this.state === 'working' ? this.stations.map(({ work }) => work.queue) : [],
      paces: withReplaced(this.route.to).map(paceOf),
    });
    this.removed = tick.removed;
    if (this.state !== 'working') return;
    if (tick.flushing) this.emit('deadline', 0);
    else if (tick.nextDeadlineMs !== undefined) this.emit('deadline', tick.nextDeadlineMs - tick.now);
    if (!tick.busy) return;
    this.wake();
    for (const station of this.stations) station.setPeers(tick.workers[station.work.queue] ?? 1);
    for (const [queue, count] of Object.entries(tick.jobs)) this.jobs.add(queue as QueueName, count);
    if (tick.chores) this.emit('chores');
  }
}
