export interface Command {
  /** Gives the exit status. */
  main(args: string[]): Promise<number>;
}

/** Each command's line in the help. Its code is `commands/<name>.ts`, which is loaded only when it runs. */
export const commands: Record<string, string> = {
  init: 'Write a starter configuration with sample input',
  check: 'Validate the configuration',
  read: "Print a file's items as JSON lines",
  test: 'Run the route tests beside the configuration',
  notify: 'List the channels for alerts, or send them a test',
  run: 'Run the gateway, or some of its roles',
  reload: 'Have every process read its configuration again',
  status: 'Show what each route has taken, holds and has delivered',
  events: 'List troubles, actions and restarts, and who did what',
  messages: "List a route's messages, or a message's items",
  trace: 'Follow a message, item, bulk or batch',
  send: 'Post files to a route',
  flush: "Seal a route's open batches",
  pause: "Stop a route's deliveries",
  resume: "Restart a route's deliveries",
  batches: 'List waiting or delivered batches',
  retry: "Try a route's waiting batches now, or some of them",
  dead: 'List, show, retry, correct or discard dead letters',
  held: 'List held batches; retry or skip them, or one that keeps failing',
  acknowledgements: "List sent interchanges with their partners' answers; resend or dismiss them",
  discard: 'Delete the work of a removed route or destination',
  replay: 'Send a delivered batch again',
};

export function loadCommand(name: string): Command {
  // Unlike import(), require() does not start the ES module loader, which would add to every start.
  return require(`./commands/${name}`) as Command;
}
