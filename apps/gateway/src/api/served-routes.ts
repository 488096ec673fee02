import { Catch, Inject, Injectable, Scope, type ArgumentsHost } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import type { Caller } from '#config';
import { parseId, type ParsedId } from '#core';
import { HttpProblem, storeAway } from '#http';
import { LOG, sendProblem, type Log } from '#runtime';
import {
  ADMIN_TIMEOUT_MS,
  recordAction,
  Refusal,
  Store,
  TraceReader,
  unknown,
  type Acting,
  type Action,
  type RouteAdmin,
  type RouteStatus,
} from '#store';
import { admissionOf, isRead } from '../access/caller';
import { RouteAdmins } from './route-admins';

const STATUS = { unknown: 404, purged: 410, conflict: 409, invalid: 422, cursor: 400 };

/**
 * The routes as the caller of one request has them: any other does not exist, and what is done to them is recorded under
 * the caller's name. Each call refuses at once while the store is known to be away.
 */
@Injectable({ scope: Scope.REQUEST })
export class ServedRoutes {
  readonly caller: Caller;
  readonly acting: Acting;

  constructor(
    private readonly store: Store,
    private readonly admins: RouteAdmins,
    @Inject(REQUEST) private readonly request: FastifyRequest,
    @Inject(LOG) private readonly log: Log,
  ) {
    ({ caller: this.caller, acting: this.acting } = admissionOf(request));
  }

  /** Also for a route that has been removed. One that is replaced goes with its successor, which has its work. */
  sees(route: string): boolean {
    const { routes } = this.caller;
    const successor = this.admins.byName.get(route)?.route.replacedBy;
    return !routes || routes.some((name) => name === route || name === successor);
  }

  all(): RouteAdmin[] {
    this.requireStore();
    return this.visible().map((admin) => this.forRequest(admin));
  }

  named(route: string): RouteAdmin {
    const admin = this.find(route);
    if (!admin) {
      const names = this.visible().map((one) => one.route.name);
      throw new HttpProblem(404, `No route is named ${route} here. The routes are: ${names.join(', ') || 'none'}.`);
    }
    this.requireStore();
    return this.forRequest(admin);
  }

  /** Those that are no longer configured, and have work left. */
  async removed(): Promise<RouteStatus[]> {
    this.requireStore();
    return (await this.store.removedRoutes(AbortSignal.timeout(ADMIN_TIMEOUT_MS))).filter(({ name }) =>
      this.sees(name),
    );
  }

  /** A fresh trace reader for the route that an id belongs to. */
  tracesOf(id: string): { traces: TraceReader; parsed: ParsedId } {
    const parsed = parseId(id);
    if (!parsed) throw unknown(id, 'it does not have the form of the id of a message, item, bulk or batch');
    if (!this.find(parsed.route)) throw unknown(id, `no route is named ${parsed.route} here`);
    return { traces: new TraceReader(this.named(parsed.route)), parsed };
  }

  /** Await it before sending the bytes, so that none leave unrecorded. */
  async recordDownload(route: string, file: Pick<Action, 'target' | 'name'>): Promise<void> {
    if (this.request.method === 'HEAD') return;
    const { routeKeys } = this.admins.forAction(this.named(route), this.acting);
    await recordAction(routeKeys, { kind: 'download', ...file });
    this.log.info({ actor: this.caller.name, route, id: file.target }, 'A user has downloaded content');
  }

  private find(route: string): RouteAdmin | undefined {
    return this.sees(route) ? this.admins.byName.get(route) : undefined;
  }

  private visible(): RouteAdmin[] {
    return [...this.admins.byName.values()].filter(({ route }) => this.sees(route.name));
  }

  private forRequest(admin: RouteAdmin): RouteAdmin {
    return isRead(this.request) ? admin : this.admins.forAction(admin, this.acting);
  }

  private requireStore(): void {
    if (!this.store.ready) throw storeAway(this.store.connection);
  }
}

@Catch(Refusal)
export class RefusalFilter {
  catch({ reason, message }: Refusal, host: ArgumentsHost): void {
    const members = reason === 'unknown' || reason === 'purged' ? { reason } : {};
    sendProblem(host.switchToHttp().getResponse(), new HttpProblem(STATUS[reason], message, members));
  }
}
