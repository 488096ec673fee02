import { randomUUID } from 'node:crypto';
import { blobsOfOriginals } from '#batching';
import type { Destination } from '#config';
import type { Journal } from '#connectors';
import { pageDrafts } from '../assigning/dead-pages';
import type { JobInHand } from '../jobs/job-worker';
import { paceOf } from '../payloads/limits';
import type { RouteStore } from '../route-store';
import type { LuaScript } from '../scripting/script';
import type { AfterTurn, GroupSettlement, NextStep, Settlement } from './delivering';
import { journalOf } from './journal';
import * as scripts from './scripts';

type Attachments = (Buffer | string)[];

function settlementInput(
  { letters, deadContent: content, files, ...settlement }: Settlement,
  attach: Attachments,
): scripts.SettlementInput {
  const blob = content && {
    ...content.upload,
    holds: letters && blobsOfOriginals(letters.map(({ details }) => details)),
    attachment: content.bytes && attach.push(content.bytes),
  };
  return {
    ...settlement,
    files: files && JSON.stringify(files),
    letters: letters && pageDrafts(letters, attach),
    blobs: blob && [blob],
  };
}

/** A delivery worker's hold on one batch or group, turn after turn. Its calls are made one at a time. */
export class BatchClaim {
  readonly journal: Journal;
  private readonly token = randomUUID();
  private call = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly destination: Destination,
    private readonly job: Pick<JobInHand, 'id'> & Partial<JobInHand>,
  ) {
    this.journal = journalOf(store.routeKeys, this.token, job.id);
  }

  /** With `onlySkip`, it takes nothing but a skipped batch that no other worker has. */
  begin(onlySkip?: true): Promise<NextStep> {
    return this.run(scripts.claimBatch, { ...this.claiming(++this.call), onlySkip });
  }

  settle(given: Settlement, after: AfterTurn): Promise<NextStep> {
    const attach: Attachments = [];
    const settlement = settlementInput(given, attach);
    return this.run(
      scripts.settleBatch,
      { ...this.claiming(this.call++), after, sentMs: given.sentMs, settlement },
      attach,
    );
  }

  settleGroup({ delivered, settlements, sentMs, ...rest }: GroupSettlement, after: AfterTurn): Promise<NextStep> {
    const attach: Attachments = [];
    const group = {
      ...rest,
      delivered: delivered && { ...delivered, outcomes: attach.push(JSON.stringify(delivered.outcomes)) },
      settlements: settlements.map((settlement) => settlementInput(settlement, attach)),
    };
    return this.run(scripts.settleBatch, { ...this.claiming(this.call++), after, sentMs, group }, attach);
  }

  /** Under a rate limit, records that a call was sent `sentMs` after its claim, and is not answered yet. */
  async noteDeparture(sentMs: number): Promise<void> {
    await this.store.routeKeys.run(scripts.noteDeparture, { ...this.claiming(this.call), sentMs });
  }

  private claiming(call: number): scripts.Claiming {
    const { token, destination, job } = this;
    const { id, timestamp: addedMs = 0, attemptsMade: failures = 0 } = job;
    return {
      job: id,
      token,
      call,
      pace: paceOf(destination),
      retry: destination.retry,
      chance: Math.random(),
      addedMs,
      failures,
      formers: this.store.predecessors.before(destination.name),
    };
  }

  private async run<Input extends object>(
    script: LuaScript<Input, scripts.StepOutput>,
    input: NoInfer<Input>,
    attach?: Attachments,
  ): Promise<NextStep> {
    const askedMs = performance.now();
    const [reply, [record, members]] = await this.store.routeKeys.runForAttachments(script, input, {
      attach,
      durable: true,
    });
    return { ...reply, askedMs, stored: record ? (JSON.parse(record) as unknown) : undefined, members } as NextStep;
  }
}
