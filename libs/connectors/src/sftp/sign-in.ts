import type { AuthenticationType } from 'ssh2';
import type { SftpPlace } from './connector';

/** Chooses the methods of one sign-in. A server may want several, such as a key and then a password, in any order. */
export class SignIn {
  /** Those that the server has not accepted yet. The key is first, since a wrong password can lock an account. */
  private readonly left: AuthenticationType[];
  private readonly tried = new Set<AuthenticationType>();
  private latest?: AuthenticationType;
  private wanted: string[] = [];

  constructor(private readonly account: Pick<SftpPlace, 'password' | 'privateKey'>) {
    this.left = account.privateKey ? ['publickey'] : [];
    if (account.password) this.left.push('password', 'keyboard-interactive');
  }

  /** `wanted` and `isPartial` are the server's answer to the method before. False if nothing is left to try. */
  next(wanted: string[] | null, isPartial: boolean | null): AuthenticationType | false {
    if (!this.latest) return (this.latest = 'none');
    if (isPartial && this.latest !== 'none') {
      this.left.splice(this.left.indexOf(this.latest), 1);
      // What was refused may only have come too early.
      this.tried.clear();
    }
    this.wanted = wanted?.filter(Boolean) ?? [];
    const isWanted = (method: string) => this.wanted.length === 0 || this.wanted.includes(method);
    const method = this.left.find((one) => isWanted(one) && !this.tried.has(one));
    if (method) this.tried.add((this.latest = method));
    return method ?? false;
  }

  /** What to do after a refusal. */
  get advice(): string {
    const { account, wanted } = this;
    const wantsKey = wanted.includes('publickey');
    const wantsPassword = wanted.includes('password') || wanted.includes('keyboard-interactive');
    if (wantsPassword && !wantsKey && !account.password) return 'It asks for a password, so set password.';
    if (wantsKey && !wantsPassword && !account.privateKey)
      return 'It asks for a key, not a password, so set privateKey.';
    return 'Check user, and password or privateKey.';
  }
}
