import { Controller, Headers, Param, UseFilters } from '@nestjs/common';
import type { z } from 'zod';
import {
  contentOfLetter,
  listCauses,
  listLetters,
  mendLetters,
  originalOf,
  readDeaths,
  Refusal,
  restoreLetter,
  whyUnrestorable,
  type Letter,
  type RouteAdmin,
} from '#store';
import { Call, Valid } from './calls';
import { preview } from './content';
import { adviceOn } from './correction/advice';
import { correct } from './correction/correct';
import { withOutcome } from './retries/outcome';
import * as api from './schemas';
import { RefusalFilter, ServedRoutes } from './served-routes';
import { letterView } from './views';

const DEAD = '/api/routes/:route/dead';

async function requireLetter(admin: RouteAdmin, id: string): Promise<Letter> {
  const { letter, mends } = await readDeaths(admin, id);
  if (letter) return letter;
  const action = mends.at(-1)?.action;
  const text = action ? `is no longer a dead letter: it was ${action}` : `is not a dead letter of ${admin.route.name}`;
  throw new Refusal('unknown', `${id} ${text}.`);
}

async function originalView(admin: RouteAdmin, letter: Letter): Promise<api.DeadLetterDetail['original']> {
  const original = originalOf(letter);
  if (!original) return undefined;
  const { id, stage, error, form } = letterView(original);
  try {
    const content = await preview(letter.id, await contentOfLetter(admin, original));
    return { id, stage, error, form, content, unrestorable: whyUnrestorable(letter) };
  } catch (failure) {
    // The original went with the first delivery, if the item has died in a replay.
    if (failure instanceof Refusal) return undefined;
    throw failure;
  }
}

@Controller()
@UseFilters(RefusalFilter)
export class DeadController {
  constructor(private readonly served: ServedRoutes) {}

  @Call({
    method: 'get',
    path: DEAD,
    summary: 'The dead letters, oldest first',
    query: api.DeadQuery,
    response: api.DeadPage,
  })
  async list(
    @Param('route') route: string,
    @Valid('query') query: z.infer<typeof api.DeadQuery>,
  ): Promise<api.DeadPage> {
    const page = await listLetters(this.served.named(route), query.cause, query);
    return { ...page, entries: page.entries.map(letterView) };
  }

  @Call({
    method: 'get',
    path: `${DEAD}/causes`,
    summary: 'The dead letters counted by cause',
    query: api.PageQuery,
    response: api.CausePage,
  })
  causes(@Param('route') route: string, @Valid('query') query: z.infer<typeof api.PageQuery>): Promise<api.CausePage> {
    return listCauses(this.served.named(route), query);
  }

  @Call({
    method: 'get',
    path: `${DEAD}/:id`,
    summary: 'A dead letter with its content',
    response: api.DeadLetterDetail,
  })
  async one(@Param('route') route: string, @Param('id') id: string): Promise<api.DeadLetterDetail> {
    const admin = this.served.named(route);
    const letter = await requireLetter(admin, id);
    return {
      ...letterView(letter),
      content: letter.details.content && (await preview(id, await contentOfLetter(admin, letter))),
      advice: adviceOn(admin.route, letter),
      original: await originalView(admin, letter),
    };
  }

  @Call({
    method: 'post',
    path: `${DEAD}/retry`,
    summary: "Retry dead letters under today's configuration",
    body: api.DeadSelection,
    response: api.Mended,
  })
  async retry(
    @Param('route') route: string,
    @Valid('body') selection: api.DeadSelection,
    @Headers('prefer') prefer?: string,
  ): Promise<api.Mended> {
    const admin = this.served.named(route);
    return withOutcome(admin, 'letters', await mendLetters(admin, 'retried', selection), prefer);
  }

  @Call({
    method: 'post',
    path: `${DEAD}/discard`,
    summary: 'Discard dead letters and their content',
    body: api.DeadSelection,
    response: api.Mended,
  })
  discard(@Param('route') route: string, @Valid('body') selection: api.DeadSelection): Promise<api.Mended> {
    return mendLetters(this.served.named(route), 'discarded', selection);
  }

  @Call({
    method: 'post',
    path: `${DEAD}/:id/correct`,
    summary: 'Retry a dead letter with other content',
    body: api.Correction,
    response: api.Mended,
  })
  async correct(
    @Param('route') route: string,
    @Param('id') id: string,
    @Valid('body') correction: api.Correction,
    @Headers('prefer') prefer?: string,
  ): Promise<api.Mended> {
    const admin = this.served.named(route);
    const mended = await correct(admin, await requireLetter(admin, id), correction);
    return withOutcome(admin, 'letters', mended, prefer);
  }

  @Call({
    method: 'post',
    path: `${DEAD}/:id/restore`,
    summary: 'Give a dead letter back the content that it had before it was corrected',
    response: api.Mended,
  })
  async restore(@Param('route') route: string, @Param('id') id: string): Promise<api.Mended> {
    const admin = this.served.named(route);
    return restoreLetter(admin, await requireLetter(admin, id));
  }
}
