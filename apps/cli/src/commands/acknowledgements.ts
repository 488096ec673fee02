import { ACKNOWLEDGEMENT_STATES, UsageError } from '#core';
import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { interchangeLines, stateOf } from '../remote/acknowledgements';
import { limitOption, positiveNumber, printList, requireOneOf, runAction, type Action } from '../remote/actions';
import { at, Client, remoteOptions } from '../remote/client';
import { print } from '../remote/output';
import { counted } from '../terminal';

const filters = {
  state: { description: `Only those in this state: ${ACKNOWLEDGEMENT_STATES.join(', ')}`, value: 'STATE' },
  route: { description: 'Only those that this route sent', value: 'NAME' },
  partner: { description: 'Only those to this receiver, as in ISA08 or UNB', value: 'ID' },
} as const;

function requireState(state: string | undefined, states: readonly string[]): void {
  if (state !== undefined && !states.includes(state))
    throw new UsageError(`--state must be one of ${states.join(', ')}.`);
}

function row(sent: Api.Acknowledgement): (string | number)[] {
  const { batch, sentAt, receiver, control, type, count, rejected = 'some' } = sent;
  return [batch, sentAt, receiver, control, type, count, rejected, stateOf(sent)];
}

const list: Action = {
  description: 'List the interchanges that were sent under acknowledgeWithin, newest first. This is the default',
  async main(args) {
    const usage = {
      name: 'acknowledgements list',
      description: this.description,
      options: {
        ...remoteOptions,
        ...filters,
        control: { description: 'Only those with this control number', value: 'NUMBER' },
        open: { description: 'Leave out those that are accepted, sent again or dismissed' },
        limit: limitOption,
      },
      examples: ['millrace acknowledgements --state overdue --open'],
    };
    const { options } = parseCommandLine(usage, args);
    const { state, route, partner, control, open, limit, json } = options;
    requireState(state, ACKNOWLEDGEMENT_STATES);
    const page = await new Client(options).list<Api.AcknowledgementPage>(
      '/api/acknowledgements',
      { state, route, partner, control, open: open ? 'true' : undefined },
      positiveNumber('limit', limit),
    );
    const headings = ['BATCH', 'SENT', 'PARTNER', 'CONTROL', 'TYPE', 'DOCUMENTS', 'REJECTED', 'STATE'];
    printList(json, page, { headings, row, none: 'No interchange was found.' });
    return 0;
  },
};

const show: Action = {
  description: "Show an interchange with the partner's answers and each document's errors",
  async main(args) {
    const { options, operands } = parseCommandLine(
      { name: 'acknowledgements show', description: this.description, operands: ['BATCH'], options: remoteOptions },
      args,
    );
    const sent = await new Client(options).get<Api.AcknowledgementDetails>(
      at`/api/acknowledgements/${operands[0] as string}`,
    );
    print(options.json, sent, () => interchangeLines(sent));
    return 0;
  },
};

const resend: Action = {
  description: 'Send the rejected or overdue documents of interchanges again, under new control numbers',
  async main(args) {
    const whole = { description: 'Also send the documents that the partner has not rejected' };
    const { options, operands } = parseCommandLine(
      {
        name: 'acknowledgements resend',
        description: this.description,
        operands: ['BATCH...'],
        options: { ...remoteOptions, 'all-documents': whole },
      },
      args,
    );
    const client = new Client(options);
    for (const id of new Set(operands)) {
      const resent = await client.post<Api.Replayed>(at`/api/acknowledgements/${id}/resend`, {
        all: options['all-documents'],
      });
      print(options.json, resent, () => [
        `${id} is sent again as ${resent.id}, with ${counted(resent.count, 'document')}.`,
      ]);
    }
    return 0;
  },
};

async function dismissAll(client: Client, selection: object): Promise<number> {
  const { count, more } = await client.post<Api.Dismissed>('/api/acknowledgements/dismiss', selection);
  return more ? count + (await dismissAll(client, selection)) : count;
}

const dismiss: Action = {
  description: 'Mark rejected or overdue interchanges as dealt with, and send nothing',
  async main(args) {
    const usage = {
      name: 'acknowledgements dismiss',
      description: this.description,
      operands: ['[BATCH...]'],
      options: {
        ...remoteOptions,
        all: { description: 'All of one --route in one --state' },
        ...filters,
        state: { ...filters.state, description: 'partial, rejected or overdue' },
      },
    };
    const { options, operands } = parseCommandLine(usage, args);
    const { all, route, state, partner, json } = options;
    requireOneOf(operands, all);
    if (all && !(route && state)) throw new UsageError('--all needs --route and --state.');
    if (!all && (route ?? state ?? partner)) throw new UsageError('--route, --state and --partner go with --all.');
    requireState(state, ['partial', 'rejected', 'overdue']);
    const client = new Client(options);
    if (all) {
      const count = await dismissAll(client, { route, state, partner });
      print(json, { count }, () => [`Dismissed ${counted(count, 'interchange')}.`]);
    }
    for (const id of new Set(operands)) {
      const dismissed = await client.post<Api.Dismissed>(at`/api/acknowledgements/${id}/dismiss`);
      print(json, dismissed, () => [`${id} ${dismissed.count > 0 ? 'is dismissed' : 'was already dealt with'}.`]);
    }
    return 0;
  },
};

export function main(args: string[]): Promise<number> {
  const [first] = args;
  const namesNoAction = first === undefined || (first.startsWith('--') && first !== '--help');
  return runAction('acknowledgements', { list, show, resend, dismiss }, namesNoAction ? ['list', ...args] : args);
}
