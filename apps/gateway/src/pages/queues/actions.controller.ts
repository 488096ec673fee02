import { Controller, HttpCode, Param, Put } from '@nestjs/common';
import { HttpProblem } from '#http';
import {
  afterAction,
  deliveryQueue,
  endBackoff,
  mendBatches,
  recordAction,
  type Action,
  type RouteAdmin,
} from '#store';
import { RoutesController } from '../../api/routes.controller';
import { ServedRoutes } from '../../api/served-routes';

const RETRIES_AT_A_TIME = 100;
const REMOVABLE = ['waiting', 'delayed', 'failed', 'completed'] as const;

type Queue = ReturnType<RouteAdmin['store']['jobs']['queue']>;

interface DeliveryQueue {
  admin: RouteAdmin;
  destination: string;
  ask: <T>(call: (queue: Queue) => Promise<T>) => Promise<T>;
  /** Recorded first, since BullMQ would carry out a removal however long the store has been away. */
  removeJobs: (jobs: Pick<Action, 'count' | 'target'>, call: (queue: Queue) => Promise<unknown>) => Promise<void>;
}

function queueOf(admin: RouteAdmin, destination: string): DeliveryQueue {
  const { jobs } = admin.store;
  const name = deliveryQueue(destination);
  return {
    admin,
    destination,
    ask: (call) => jobs.ask(name, call, admin.deadline()),
    async removeJobs(removed, call) {
      await recordAction(admin.routeKeys, { kind: 'remove', of: 'jobs', destination, ...removed });
      await afterAction(call(jobs.queue(name)));
    },
  };
}

async function retryBatch(admin: RouteAdmin, id: string): Promise<boolean> {
  return (await mendBatches(admin, 'retried', { id })).count > 0;
}

/** Answers the calls of bull-board's buttons with the console's actions, which are durable and leave a trace. */
@Controller('queues/api/queues/:queue')
export class QueueActionsController {
  constructor(
    private readonly served: ServedRoutes,
    private readonly routes: RoutesController,
  ) {}

  @Put(':job/retry')
  async retry(@Param('queue') name: string, @Param('job') id: string): Promise<object> {
    const { admin, state } = await this.job(name, id);
    if (await retryBatch(admin, id)) return {};
    throw new HttpProblem(409, `Only a held or failing batch can be retried, and this job is ${state}.`);
  }

  @Put('retry/failed')
  async retryAll(@Param('queue') name: string): Promise<object> {
    const { admin, ask } = this.queue(name);
    const ids = await ask((queue) => queue.getRanges(['failed'], 0, -1, true));
    let retried = 0;
    for (let at = 0; at < ids.length; at += RETRIES_AT_A_TIME) {
      const done = await Promise.all(ids.slice(at, at + RETRIES_AT_A_TIME).map((id) => retryBatch(admin, id)));
      retried += done.filter(Boolean).length;
    }
    return { retried, skipped: 0 };
  }

  /** In an outage, a job is also delayed without having failed. It can only go on if its receiver is probed. */
  @Put(':job/promote')
  async promote(@Param('queue') name: string, @Param('job') id: string): Promise<object> {
    const { admin, state } = await this.job(name, id);
    if (state !== 'delayed')
      throw new HttpProblem(409, `Only a delayed job can be promoted, and this one is ${state}.`);
    if (!(await retryBatch(admin, id))) await endBackoff(admin.store, 'hurry', admin.routeKeys, true);
    return {};
  }

  @Put(['promote', 'rate-limit/release'])
  async promoteAll(@Param('queue') name: string): Promise<object> {
    await this.routes.retry(this.queue(name).admin.route.name);
    return {};
  }

  @Put('pause')
  pause(@Param('queue') name: string): Promise<object> {
    const { admin, destination } = this.queue(name);
    return this.routes.pause(admin.route.name, { destination });
  }

  @Put('resume')
  resume(@Param('queue') name: string): Promise<object> {
    const { admin, destination } = this.queue(name);
    return this.routes.resume(admin.route.name, { destination });
  }

  @Put(':job/clean')
  @HttpCode(204)
  async remove(@Param('queue') name: string, @Param('job') id: string): Promise<void> {
    const { state, removeJobs } = await this.job(name, id);
    if (state === 'active') throw new HttpProblem(409, 'A worker has this job.');
    await removeJobs({ count: 1, target: id }, (queue) => queue.remove(id));
  }

  @Put('clean/:state')
  async removeAll(@Param('queue') name: string, @Param('state') given: string): Promise<object> {
    const state = REMOVABLE.find((one) => one === given);
    if (!state) throw new HttpProblem(400, `Jobs can be removed together if they are ${REMOVABLE.join(', ')}.`);
    const { ask, removeJobs } = this.queue(name);
    const count = await ask((queue) => queue.getJobCountByTypes(state));
    await removeJobs({ count }, (queue) => queue.clean(0, 0, state));
    return {};
  }

  @Put('empty')
  empty(@Param('queue') name: string): Promise<object> {
    return this.removeAll(name, 'waiting');
  }

  private queue(name: string): DeliveryQueue {
    for (const admin of this.served.all()) {
      const found = admin.store.destinations.find((one) => `${admin.route.name}.${deliveryQueue(one.name)}` === name);
      if (found) return queueOf(admin, found.name);
    }
    throw new HttpProblem(404, `No delivery queue is named ${name} here. The other queues can only be looked at.`);
  }

  private async job(name: string, id: string): Promise<DeliveryQueue & { state: string }> {
    const found = this.queue(name);
    const state = await found.ask((queue) => queue.getJobState(id));
    if (state === 'unknown') throw new HttpProblem(404, `${name} has no job ${id}.`);
    return { ...found, state: state === 'waiting-children' ? 'behind another' : state };
  }
}
