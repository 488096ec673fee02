/** Each would end the process at once, and leave its store running. Those that a platform lacks never come. */
const STOPPING = ['SIGTERM', 'SIGINT', 'SIGQUIT', 'SIGUSR2', 'SIGALRM', 'SIGVTALRM', 'SIGXCPU', 'SIGIO', 'SIGPWR'];

/**
 * Keeps a long run alive until it has stopped in good order, and gives the first signal that asks for that. A hang-up
 * does not: it also comes from a terminal that is closed, also under `nohup`, and from log rotation.
 */
export function stopSignal(onHangUp: () => void): Promise<string> {
  process.on('SIGHUP', onHangUp);
  // Other commands exit when nobody reads their output any more.
  process.stdout.removeAllListeners('error').on('error', () => undefined);
  // The listeners stay: npm and shells pass a signal on, and that second one must not cut the shutdown short.
  return new Promise((resolve) => STOPPING.forEach((signal) => process.on(signal, () => resolve(signal))));
}
