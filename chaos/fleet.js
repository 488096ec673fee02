const { stringify } = require('yaml');
const { startTcpProxy } = require('../testing/tcp-proxy');

/**
 * The Millrace processes of a seed. Each member reaches a single store through a proxy of its own. Each process has its own
 * copy of the configuration, so one that starts never finds the wrong one that another was given.
 */
class Fleet {
  members = [];
  /** Processes that ended, or failed to start, without being killed. */
  crashes = [];
  launches = 0;

  constructor(installation) {
    this.installation = installation;
  }

  async start(processes) {
    const { port } = this.installation.server;
    for (const roles of processes) this.members.push({ roles, proxy: port && (await startTcpProxy(port)) });
    await Promise.all(this.members.map((member) => this.launch(member)));
    await Promise.all(this.members.map(({ millrace }) => millrace.logged(/^Ready/)));
  }

  async launch(member) {
    const args = member.proxy ? ['--redis', `redis://127.0.0.1:${member.proxy.port}`] : [];
    member.file = `millrace-${++this.launches}.yaml`;
    this.write(member, this.installation.config);
    args.push('--config', member.file);
    const millrace = await this.installation.start(member.roles.join(), { args, ready: false });
    member.millrace = millrace;
    void millrace.exited.then((status) => {
      if (member.millrace !== millrace) return;
      member.millrace = undefined;
      this.crashes.push(`process ${millrace.pid} (${member.roles}) ended by itself with ${status}`);
    });
  }

  write(member, config) {
    member.config = config;
    this.installation.write(member.file, stringify(config, { aliasDuplicateObjects: false }));
  }

  async replace(member, signal = 'SIGKILL') {
    const { millrace } = member;
    member.millrace = undefined;
    await millrace.kill(signal);
    await this.launch(member);
  }

  /** The members that run and are not frozen. */
  awake() {
    return this.members.filter(({ millrace, frozen }) => millrace && !frozen);
  }

  /** Frozen gateways are listed too, as they are for a load balancer that has not noticed yet. */
  gateways(members = this.members) {
    return members.flatMap(({ millrace, roles }) => (millrace && roles.includes('gateway') ? millrace.url : []));
  }

  /** Whether a gateway runs at this address, and has not been told to stop. */
  serves(url) {
    return this.gateways().includes(url);
  }

  /** The status of all routes, or nothing if no gateway gives it. */
  async status() {
    for (const url of this.gateways(this.awake())) {
      const routes = await fetch(`${url}/api/routes`, { signal: AbortSignal.timeout(2000) })
        .then((response) => response.json())
        .catch(() => undefined);
      if (Array.isArray(routes)) return routes;
    }
  }
}

module.exports = { Fleet };
