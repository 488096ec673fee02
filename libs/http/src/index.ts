export { basicGuard, bearerToken, localGuard, secretMatcher, tokenGuard, tokenNeeded, type Guard } from './guards';
export { isLoopback } from './loopback';
export { HttpProblem, PROBLEM_TYPE, problemOf, storeAway } from './problem';
export { refuse, respond, respondNoContent, responseCounts } from './respond';
export { retryAfterMs } from './retry-after';
export { fetchByProxyRule, openPool } from './outbound/pool';
export { isAnyProxySet, proxyFor, proxyNote } from './outbound/proxy-rule';
export { ProxyError } from './outbound/proxy-server';
